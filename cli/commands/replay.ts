import type { Command } from 'commander';
import { withServers } from '../connect.js';
import { parseOtherSettings, whatIfNames } from '../history/other-settings.js';
import { runsFlag, usualRuns } from '../history/runs-flag.js';
import { addOutputFlag, wantsJson } from '../output/print.js';
import { temporalKeys } from '../settings/connections.js';
import { SettingError } from '../settings/errors.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

interface Flags {
  all?: boolean;
  runs?: number;
  save?: string;
  whatIf?: string[];
}

export function addReplayCommand(program: Command): void {
  const command = program
    .command('replay')
    .description("Run workflows' histories through this version's code, or through the rules with other settings.")
    .argument('[name|file...]', "A cluster's name, a workflow id, a saved history, or a folder of them")
    .option('--all', 'Every running workflow. Run it with the new version before an upgrade')
    .option(
      '--what-if <setting=value>',
      `Compare with what another setting would have done. Repeat it for more: ${whatIfNames.join(', ')}`,
      (value, before: string[] = []) => [...before, value],
    )
    .option('--save <path>', 'Also write the history to this file, or several histories to this folder')
    .addOption(runsFlag(`${usualRuns}; 1 for --all without --what-if`));

  addSettingFlags(addOutputFlag(command), settings, temporalKeys).action(async (targets: string[], flags: Flags) => {
    const { all = false, save, whatIf } = flags;
    if (all === targets.length > 0) throw new SettingError("Give a cluster's name or a file, or else --all.");
    if (save === '') throw new SettingError('--save needs the name of a file or a folder.');
    const other = whatIf && parseOtherSettings(whatIf);
    // A new version only ever has to take over the runs that are open.
    const runs = flags.runs ?? (all && !other ? 1 : usualRuns);
    const values = readSettings(command, settings, temporalKeys);

    const { runReplay } = await import('../history/replay.js');
    const options = { targets, runs, save, other, json: wantsJson(command) };
    if (!(await withServers(values, (servers) => runReplay(servers, options)))) process.exitCode = 1;
  });
}
