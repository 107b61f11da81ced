import type { Command } from 'commander';
import type { Store } from '../../clients/store.js';
import { withServers } from '../connect.js';
import { addOutputFlag, wantsJson } from '../output/print.js';
import { natsKeys } from '../settings/connections.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

const load = (): Promise<typeof import('../operator/orphans.js')> => import('../operator/orphans.js');

const withStore = (command: Command, work: (store: Store) => Promise<void>): Promise<void> =>
  withServers(readSettings(command, settings, natsKeys), async (servers) => work(await servers.store()));

export function addOrphansCommand(program: Command): void {
  const group = program.command('orphans').description('List orphaned works, or release their brake.');
  const add = (name: string, description: string, isDefault = false): Command => {
    const command = group.command(name, { isDefault }).description(description);
    command.argument('[clusters...]', 'only these clusters');
    return addOutputFlag(addSettingFlags(command, settings, natsKeys));
  };

  const list = add('list', 'List the orphans and their deadlines.', true);
  list.action((names: string[]) =>
    withStore(list, async (store) => (await load()).listOrphans(store, names, wantsJson(list))),
  );

  const release = add('release', 'Show what the brake holds back, and release it for just that.');
  release
    .option('-y, --yes', 'release without asking')
    .action((names: string[], { yes = false }: { yes?: boolean }) =>
      withStore(release, async (store) => (await load()).releaseBrake(store, names, wantsJson(release), yes)),
    );
}
