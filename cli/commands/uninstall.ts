import type { Command } from 'commander';
import { hubFlagKeys, hubKeys, withServers } from '../connect.js';
import { temporalKeys } from '../settings/connections.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

export function addUninstallCommand(program: Command): void {
  const command = program
    .command('uninstall')
    .description("Remove rollcall's marks, workflows and streams. It deletes no cluster, namespace or workload.")
    .option('--dry-run', 'Say what would be removed, and change nothing.');
  addSettingFlags(command, settings, [...hubFlagKeys, ...temporalKeys]).action((flags: { dryRun?: boolean }) =>
    withServers(readSettings(command, settings, [...hubKeys, ...temporalKeys]), async (servers) => {
      const { uninstall } = await import('../operator/uninstall/index.js');
      await uninstall(servers, flags.dryRun ?? false);
    }),
  );
}
