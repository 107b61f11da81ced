import { Command, CommanderError } from 'commander';
import { escapeControls } from '../clients/log.js';
import { describeError } from '../clients/waiting.js';
import { addAgentCommand } from './commands/agent.js';
import { addConsoleCommand } from './commands/console.js';
import { addCrdsCommand } from './commands/crds.js';
import { addCredsCommand } from './commands/creds.js';
import { addDoctorCommand } from './commands/doctor.js';
import { addExplainCommand } from './commands/explain.js';
import { addGuardCommand } from './commands/guard.js';
import { addHoldCommand, addReleaseCommand } from './commands/hold.js';
import { addHubCommand } from './commands/hub.js';
import { addImpactCommand } from './commands/impact.js';
import { addApproveCommand, addEvictCommand, addIncidentsCommand } from './commands/incidents.js';
import { addNodeAgentCommand } from './commands/node-agent.js';
import { addOrphansCommand } from './commands/orphans.js';
import { addPauseCommand, addResumeCommand } from './commands/pause.js';
import { addRebindCommand } from './commands/rebind.js';
import { addReplayCommand } from './commands/replay.js';
import { addReportCommand } from './commands/report.js';
import { addSandboxCommand } from './commands/sandbox.js';
import { addStatusCommand } from './commands/status.js';
import { addUninstallCommand } from './commands/uninstall.js';
import { SettingError } from './settings/errors.js';
import { withSwitchValues } from './settings/read.js';
import { settings } from './settings/table.js';
import { version } from './version.js';

export const exitCodes = { failed: 1, misused: 2 };

/** A command that ended in an error. Commander prints its own, and leaves no text. */
export interface Failure {
  code: number;
  text?: string;
}

/** Runs the command that these arguments name. */
export async function runProgram(args: string[]): Promise<Failure | undefined> {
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
    addConsoleCommand,
    addStatusCommand,
    addImpactCommand,
    addHoldCommand,
    addReleaseCommand,
    addPauseCommand,
    addResumeCommand,
    addIncidentsCommand,
    addApproveCommand,
    addEvictCommand,
    addRebindCommand,
    addDoctorCommand,
    addGuardCommand,
    addUninstallCommand,
    addExplainCommand,
    addReplayCommand,
    addReportCommand,
    addOrphansCommand,
    addCredsCommand,
  ])
    add(program);

  try {
    await program.parseAsync(withSwitchValues(args, settings), { from: 'user' });
    return undefined;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? undefined : { code: exitCodes.misused };
    const lines = describeError(error).split('\n').map(escapeControls);
    const code = error instanceof SettingError ? exitCodes.misused : exitCodes.failed;
    return { code, text: `error: ${lines.join('\n')}\n` };
  }
}
