#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { escapeControls } from '../clients/log.js';
import { describeError } from '../clients/waiting.js';
import { addAgentCommand } from './commands/agent.js';
import { addCrdsCommand } from './commands/crds.js';
import { addHubCommand } from './commands/hub.js';
import { addCredsCommand } from './commands/creds.js';
import { addHistoryCommands } from './commands/history.js';
import { addNodeAgentCommand } from './commands/node-agent.js';
import { addOperatorCommands } from './commands/operator.js';
import { addOrphansCommand } from './commands/orphans.js';
import { addSandboxCommand } from './commands/sandbox.js';
import { SettingError } from './settings/errors.js';
import { version } from './version.js';

const exitCodes = { failed: 1, misused: 2 };

const program = new Command('rollcall')
  .description('Tells a Kubernetes hub which of its member clusters are alive, and evicts the ones that are not.')
  .version(version)
  .exitOverride();

// Each command loads its own libraries when it runs, so that the agent loads nothing of Temporal.
for (const add of [
  addHubCommand,
  addAgentCommand,
  addNodeAgentCommand,
  addSandboxCommand,
  addCrdsCommand,
  addOperatorCommands,
  addHistoryCommands,
  addOrphansCommand,
  addCredsCommand,
])
  add(program);

// A reader that has seen enough, such as head, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? 0 : exitCodes.failed),
);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : exitCodes.misused;
  } else {
    const lines = describeError(error).split('\n').map(escapeControls);
    process.stderr.write(`error: ${lines.join('\n')}\n`, () =>
      process.exit(error instanceof SettingError ? exitCodes.misused : exitCodes.failed),
    );
  }
}
