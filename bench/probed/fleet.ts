import { connect } from 'nats';
import { readingFrom } from '../../cli/settings/reading.js';
import { settings } from '../../cli/settings/table.js';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { Store } from '../../clients/store.js';
import { loneBeat } from '../../domain/liveness/beat.js';
import { judge } from '../../domain/liveness/judge.js';
import { prefixes } from '../../domain/protocol/names.js';
import { readCluster } from '../../platforms/cluster.js';
import { argocdFixture } from '../../sandbox/platforms/argocd.js';
import type { Stack } from '../../sandbox/servers/stack.js';
import type { Timings } from '../options.js';
import { inParallel } from '../pacing.js';

/** Makes each cluster's Secret, and its standing as a hub that observes would have left it. `enrol` measures that work. */
export async function createFleet(
  stack: Stack,
  names: string[],
  { url, ca }: { url: string; ca: string },
  { intervalMs, graceMs }: Timings,
): Promise<void> {
  const reading = readingFrom({
    platform: 'argocd',
    heartbeatInterval: intervalMs,
    gracePeriod: graceMs,
    maxHold: settings.maxHold.type.parse(settings.maxHold.default),
    brakeGroupLabel: settings.brakeGroupLabel.default,
  } as Parameters<typeof readingFrom>[0]);
  const kube = await connectKubernetes({ kubeconfig: stack.env.KUBECONFIG });
  const nats = await connect({ servers: stack.nats.url });
  try {
    const store = await Store.open(nats);
    const epoch = await store.ensure(1);
    await argocdFixture.prepare(kube);
    await inParallel(names, 16, async (name) => {
      const config = JSON.stringify({ bearerToken: name, tlsClientConfig: { caData: btoa(ca) } });
      const secret = await argocdFixture.createCluster(kube, name, { spec: { server: url, config } });
      const nowMs = Date.now();
      const beat = loneBeat({ healthy: true }, { epoch, seq: 0, atMs: nowMs });
      const standing = judge(undefined, readCluster(reading, secret), { nowMs, beat });
      await store.put(prefixes.observed + name, JSON.stringify(standing));
    });
  } finally {
    kube.close();
    await nats.close();
  }
}
