import type { Command } from 'commander';
import { withServers } from '../connect.js';
import { runsFlag, usualRuns } from '../history/runs-flag.js';
import { addOutputFlag, wantsJson } from '../output/print.js';
import { natsKeys, temporalKeys } from '../settings/connections.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

const keys = [...temporalKeys, 'temporalUiUrl', ...natsKeys] as const;

export function addExplainCommand(program: Command): void {
  const command = program
    .command('explain')
    .description("Tell a cluster's story: its beats and gaps, each verdict with its evidence, and what comes next.")
    .argument('<name|file>', "A cluster's name, or a saved history")
    .addOption(runsFlag(String(usualRuns)));
  addSettingFlags(addOutputFlag(command), settings, keys).action(
    async (target: string, { runs = usualRuns }: { runs?: number }) => {
      const values = readSettings(command, settings, keys);
      const { runExplain } = await import('../history/explain.js');
      await withServers(values, (servers) => runExplain(servers, target, { runs, json: wantsJson(command) }));
    },
  );
}
