#!/usr/bin/env node
import { exitCodes, runProgram } from './program.js';

// A reader that has seen enough, such as head, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? 0 : exitCodes.failed),
);

const failure = await runProgram(process.argv.slice(2));
if (failure?.text) process.stderr.write(failure.text, () => process.exit(failure.code));
else if (failure) process.exitCode = failure.code;
