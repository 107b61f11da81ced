import type { Command } from 'commander';
import { hubFlagKeys, withHubServers } from '../connect.js';
import { choiceOf } from '../operator/clusters.js';
import { parserOf, reasonFlag, selectorFlag } from '../operator/flags.js';
import { hold, holdLength, release } from '../operator/hold.js';
import { addSettingFlags } from '../settings/read.js';
import { settings } from '../settings/table.js';

export function addHoldCommand(program: Command): void {
  const command = program
    .command('hold [names...]')
    .description('Keep clusters from being evicted for a while. Verdicts go on.')
    .requiredOption('--for <duration>', 'How long, as in 30m or 2h.', parserOf(holdLength))
    .addOption(reasonFlag())
    .addOption(selectorFlag());
  addSettingFlags(command, settings, [...hubFlagKeys, 'maxHold']).action(
    (names: string[], flags: { for: number; reason?: string; selector?: string }) => {
      const choice = choiceOf(names, flags.selector);
      return withHubServers(command, (servers) => hold(servers, choice, flags.for, flags.reason || undefined));
    },
  );
}

export function addReleaseCommand(program: Command): void {
  const command = program.command('release [names...]').description("End clusters' holds.").addOption(selectorFlag());
  addSettingFlags(command, settings, hubFlagKeys).action((names: string[], flags: { selector?: string }) => {
    const choice = choiceOf(names, flags.selector);
    return withHubServers(command, (servers) => release(servers, choice));
  });
}
