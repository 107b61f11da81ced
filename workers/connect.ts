import type { Client } from '@temporalio/client';
import type { NatsConnection } from 'nats';
import { connectKubernetes, type Kube } from '../clients/kubernetes/client.js';
import { isStatus } from '../clients/kubernetes/errors.js';
import type { Logger } from '../clients/log.js';
import { connectNats, natsServers } from '../clients/nats.js';
import { Store } from '../clients/store.js';
import { connectTemporal, ensureSearchAttributes } from '../clients/temporal.js';
import { describeError, Misconfigured, waitFor } from '../clients/waiting.js';
import { hubRights, missingRights } from '../platforms/rights.js';
import { featureRights } from './features/rights.js';
import type { HubSettings } from './settings.js';

/** An API server that is starting says "forbidden" and "not found" for a moment. */
const refusalPatienceMs = 4_000;

export async function connectHubKubernetes(
  { kubeconfig, context, reading, ...settings }: HubSettings,
  log: Logger,
  signal: AbortSignal,
): Promise<Kube> {
  const { platform, defaults } = reading;
  const kube = await connectKubernetes({
    kubeconfig,
    context,
    userAgent: 'rollcall-hub',
    warn: (why) => log.warn(why),
  });
  let refusedSinceMs: number | undefined;

  async function check(): Promise<void> {
    try {
      await kube.currentVersion(platform.resource);
    } catch (error) {
      refusedSinceMs = [401, 403, 404].some((code) => isStatus(error, code))
        ? (refusedSinceMs ?? performance.now())
        : undefined;
      if (performance.now() - (refusedSinceMs ?? Infinity) < refusalPatienceMs) throw error;
      const otherwise = platform.resource.aggregated ? 'If this is the wrong server: ' : '';
      const hint = isStatus(error, 404) ? ` ${otherwise}${platform.installHint}` : '';
      throw new Misconfigured(`Cannot run on platform ${platform.name}: ${describeError(error)}${hint}`);
    }
    // The review is itself a request to create, and `observe` makes none.
    const missing =
      defaults.mode === 'observe'
        ? []
        : await missingRights(kube, [
            ...hubRights(platform, defaults.mode),
            ...featureRights({ ...settings, platform: platform.name, defaults }),
          ]);
    if (missing.length > 0)
      log.error({ missing }, `missing rights on the API server for mode ${defaults.mode}; what needs them will fail`);
  }
  await waitFor(`the API server at ${kube.server}`, check, log, signal);
  return kube;
}

export async function connectHubStore(
  settings: HubSettings,
  log: Logger,
  signal: AbortSignal,
): Promise<{ nats: NatsConnection; store: Store }> {
  const options = { name: 'rollcall-hub', pingInterval: 2_000, maxPingOut: 2 };
  const nats = await waitFor(
    `NATS at ${natsServers(settings).join(', ')}`,
    () => connectNats(settings, log, options),
    log,
    signal,
  );
  async function open(): Promise<Store> {
    const store = await Store.open(nats, settings);
    await store.ensure(settings.streamReplicas);
    return store;
  }
  return { nats, store: await waitFor('JetStream', open, log, signal) };
}

export async function connectHubTemporal(settings: HubSettings, log: Logger, signal: AbortSignal): Promise<Client> {
  const client = await waitFor(`Temporal at ${settings.temporalAddress}`, () => connectTemporal(settings), log, signal);
  await waitFor(
    `Temporal's namespace ${settings.temporalNamespace}`,
    () => ensureSearchAttributes(client),
    log,
    signal,
  );
  return client;
}
