import { type Command, Option } from 'commander';
import { type State, states } from '../../domain/liveness/standing.js';
import { hubFlagKeys, withHubServers } from '../connect.js';
import { parserOf, selectorFlag } from '../operator/flags.js';
import type { StatusOptions } from '../operator/status/index.js';
import { addOutputFlag } from '../output/print.js';
import { stopSignal } from '../service.js';
import { addSettingFlags } from '../settings/read.js';
import { settings } from '../settings/table.js';
import { choice } from '../settings/types.js';

const stateFlag = new Option('--state <states>', `Only these, with commas between: ${states.join(', ')}.`).argParser(
  (text, before: State[] | undefined) => [...(before ?? []), ...text.split(',').map(parserOf(choice(states)))],
);

export function addStatusCommand(program: Command): void {
  const command = program
    .command('status')
    .description('Show the hub and its clusters, the worst first. It needs no Temporal.')
    .addOption(stateFlag)
    .addOption(selectorFlag())
    .option('--disagreeing', 'In observe mode, only clusters that the stock controller judges differently.')
    .option('-w, --watch', 'Keep the report up to date.');
  addSettingFlags(addOutputFlag(command), settings, hubFlagKeys).action((flags: StatusOptions & { watch?: boolean }) =>
    withHubServers(command, async (servers) => {
      if (flags.watch) await (await import('../operator/status/watch.js')).watchStatus(servers, flags, stopSignal());
      else await (await import('../operator/status/index.js')).showStatus(servers, flags);
    }),
  );
}
