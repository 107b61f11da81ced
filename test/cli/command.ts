import { vi } from 'vitest';
import { runProgram } from '../../cli/program.js';
import { cleanEnvironment } from '../../sandbox/process.js';
import type { CommandResult } from '../harness/world.js';

let last: Promise<unknown> = Promise.resolve();

/**
 * Runs a command in this process, which saves the second that a new one takes to load. Commands take turns, since
 * each borrows the environment and the output streams. For signals, pipes and the exit itself, start a process.
 */
export function command(args: string[], env: NodeJS.ProcessEnv = {}): Promise<CommandResult> {
  const result = last.then(() => runAlone(args, env));
  last = result.catch(() => undefined);
  return result;
}

async function runAlone(args: string[], env: NodeJS.ProcessEnv) {
  const printed = { stdout: '', stderr: '' };
  const spies = (['stdout', 'stderr'] as const).map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((text) => ((printed[stream] += text), true)),
  );
  const own = process.env;
  process.env = { ...cleanEnvironment(own), ...env };
  try {
    const failure = await runProgram(args);
    const code = failure?.code ?? Number(process.exitCode ?? 0);
    return { code, stdout: printed.stdout, stderr: printed.stderr + (failure?.text ?? '') };
  } finally {
    process.env = own;
    process.exitCode = undefined;
    for (const spy of spies) spy.mockRestore();
  }
}
