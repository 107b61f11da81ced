import type { Command } from 'commander';
import { hubFlagKeys, withHubServers } from '../connect.js';
import { reasonFlag, selectorFlag } from '../operator/flags.js';
import { addOutputFlag, wantsJson } from '../output/print.js';
import { addSettingFlags } from '../settings/read.js';
import { settings } from '../settings/table.js';

const load = (): Promise<typeof import('../operator/incidents.js')> => import('../operator/incidents.js');

export function addIncidentsCommand(program: Command): void {
  const command = program
    .command('incidents')
    .description('List the open incidents, and what approval would do to each cluster.');
  addSettingFlags(addOutputFlag(command), settings, hubFlagKeys).action(() =>
    withHubServers(command, async (servers) => (await load()).showIncidents(servers, wantsJson(command))),
  );
}

export function addApproveCommand(program: Command): void {
  const command = program
    .command('approve')
    .description("Let an incident's clusters be evicted. It shows them, and asks first.")
    .argument('<id>', 'As rollcall incidents shows it.')
    .addOption(selectorFlag())
    .addOption(reasonFlag())
    .option('-y, --yes', 'Do not ask.');
  addSettingFlags(command, settings, hubFlagKeys).action(
    (id: string, options: { selector?: string; reason?: string; yes?: boolean }) =>
      withHubServers(command, async (servers) => (await load()).approve(servers, id, options)),
  );
}

export function addEvictCommand(program: Command): void {
  const command = program
    .command('evict')
    .description('Evict a cluster that is not Ready, now. Only the pause, a deaf hub and a healthy beat stop it.')
    .argument('<name>', "The cluster's name.")
    .addOption(reasonFlag().makeOptionMandatory());
  addSettingFlags(command, settings, hubFlagKeys).action((name: string, { reason }: { reason: string }) =>
    withHubServers(command, async (servers) => (await load()).evict(servers, name, reason)),
  );
}
