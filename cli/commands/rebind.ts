import type { Command } from 'commander';
import { hubFlagKeys, withHubServers } from '../connect.js';
import { byName } from '../operator/clusters.js';
import { rebind } from '../operator/rebind.js';
import { addSettingFlags } from '../settings/read.js';
import { settings } from '../settings/table.js';

export function addRebindCommand(program: Command): void {
  const command = program
    .command('rebind <names...>')
    .description('Forget the cluster id that a name is bound to, as after a cluster was rebuilt.');
  addSettingFlags(command, settings, hubFlagKeys).action((names: string[]) => {
    const choice = byName(names);
    return withHubServers(command, (servers) => rebind(servers, choice));
  });
}
