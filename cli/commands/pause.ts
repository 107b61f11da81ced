import type { Command } from 'commander';
import type { Kube } from '../../clients/kubernetes/client.js';
import { withServers } from '../connect.js';
import { reasonFlag } from '../operator/flags.js';
import { pause, resume } from '../operator/pause.js';
import { printLines } from '../output/print.js';
import { kubeKeys } from '../settings/connections.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

/** The pause is in Kubernetes. `--data-dir` is taken all the same, as by every other command. */
const flagKeys = [...kubeKeys, 'dataDir'] as const;

const run = (command: Command, change: (kube: Kube) => Promise<string>): Promise<void> =>
  withServers(readSettings(command, settings, kubeKeys), async (servers) =>
    printLines([await change(await servers.kube())]),
  );

export function addPauseCommand(program: Command): void {
  const command = program
    .command('pause')
    .description('Stop all evictions until resume. Verdicts and countdowns go on.')
    .addOption(reasonFlag());
  addSettingFlags(command, settings, flagKeys).action(({ reason }: { reason?: string }) =>
    run(command, (kube) => pause(kube, reason || undefined)),
  );
}

export function addResumeCommand(program: Command): void {
  const command = program
    .command('resume')
    .description('End the pause. Each due eviction is checked again, and rate-limited.');
  addSettingFlags(command, settings, flagKeys).action(() => run(command, resume));
}
