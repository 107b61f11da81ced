import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import { embeddedAddresses } from '../embedded/addresses.js';
import { logKeys, runService } from '../service.js';
import { kubeKeys, natsKeys, temporalKeys } from '../settings/connections.js';
import { SettingError } from '../settings/errors.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { readingFrom, readingKeys } from '../settings/reading.js';
import { settings } from '../settings/table.js';

const keys = [
  ...readingKeys,
  'evictionsPerMinute',
  'brakeThreshold',
  'togetherThreshold',
  'evictionBudget',
  'incidentDelay',
  'witnessSecretNamespaces',
  'checkpointInterval',
  'guardDuration',
  'webhookUrl',
  'webhookSecretFile',
  'argocdSkip',
  'publishClusterProfiles',
  'perClusterMetrics',
  'takeOver',
  'journalAge',
  'listen',
  'embedded',
  'embeddedPorts',
  ...kubeKeys,
  ...natsKeys,
  'streamReplicas',
  ...temporalKeys,
  'temporalUiUrl',
  ...logKeys,
] as const;

export function addHubCommand(program: Command): void {
  const command = program.command('hub').description('Run the hub. All replicas are alike.');
  addSettingFlags(command, settings, keys).action(async () => {
    const values = readSettings(command, settings, keys, process.env, { refuseEmpty: true });
    const reading = readingFrom(values);
    if (values.guard && (values.platform !== 'ocm' || reading.defaults.mode !== 'enforce')) {
      throw new SettingError(
        'guard needs platform ocm and mode enforce: it stops OCM from dropping a dead cluster, so rollcall must do that.',
      );
    }
    if (values.judgePush && values.platform !== 'karmada') throw new SettingError('judgePush needs platform karmada.');
    const { webhookUrl: url, webhookSecretFile: secretFile } = values;
    if (url !== undefined && secretFile === undefined) {
      throw new SettingError('webhookUrl needs webhookSecretFile, a file with the secret that signs each request.');
    }
    const webhook = url !== undefined && secretFile !== undefined ? { url, secretFile } : undefined;
    if (values.argocdSkip && values.argocdNamespace === undefined && values.platform !== 'argocd')
      throw new SettingError("argocdSkip needs argocdNamespace, the namespace of Argo CD's cluster Secrets.");
    const { embedded, dataDir, embeddedPorts } = values;
    if (embedded && dataDir === undefined)
      throw new SettingError('embedded needs dataDir. Give --data-dir, a directory where the servers keep their data.');
    if (!embedded && (dataDir ?? embeddedPorts) !== undefined)
      throw new SettingError('On a hub, dataDir and embeddedPorts go with embedded. Add --embedded, or unset them.');

    // Left alone, V8 lets a busy heap grow to four times what is in use, and a mass outage would set the hub's size.
    setFlagsFromString('--heap-growing-percent=100');
    // When the hub is busy so are its cores, and helper threads then only add to what a collection costs.
    setFlagsFromString('--no-parallel-scavenge');
    await runService(values, async (log, signal) => {
      if (webhook) await (await import('../../activities/webhook.js')).readSecrets(webhook.secretFile);
      const { runHub } = await import('../../workers/hub.js');
      const servers =
        dataDir === undefined
          ? undefined
          : await (await import('../embedded/servers.js')).startEmbedded(dataDir, embeddedPorts, log, signal);
      const temporalUiUrl = values.temporalUiUrl ?? servers?.temporalUiUrl;
      await runHub({ ...values, ...embeddedAddresses(values), temporalUiUrl, reading, webhook }, log, signal);
      await servers?.stop();
    });
  });
}
