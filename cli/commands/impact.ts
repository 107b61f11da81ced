import type { Command } from 'commander';
import { hubFlagKeys, withHubServers } from '../connect.js';
import { checkNames } from '../operator/clusters.js';
import { showImpact } from '../operator/impact.js';
import { addOutputFlag, wantsJson } from '../output/print.js';
import { addSettingFlags } from '../settings/read.js';
import { settings } from '../settings/table.js';

export function addImpactCommand(program: Command): void {
  const command = program
    .command('impact <name>')
    .description('List what evicting a cluster would move, strand or delete. It changes nothing.');
  addSettingFlags(addOutputFlag(command), settings, hubFlagKeys).action((name: string) => {
    checkNames([name]);
    return withHubServers(command, (servers) => showImpact(servers, name, wantsJson(command)));
  });
}
