import type { Clock } from '../clients/clock.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { Logger } from '../clients/log.js';
import type { Metrics } from '../clients/metrics.js';
import type { BeatStore } from '../clients/store.js';
import { describeError } from '../clients/waiting.js';
import type { AskServer } from '../clients/witness.js';
import type { Answer } from '../domain/liveness/evidence.js';
import { limits } from '../domain/protocol/limits.js';
import type { Reading } from '../platforms/cluster.js';
import { withCredentials, witnessOf } from '../platforms/witness.js';
import { asFailure } from './cluster.js';

export interface WitnessContext {
  kube: ObjectCalls;
  store: BeatStore;
  clock: Clock;
  askServer: AskServer;
  reading: Reading;
  settings: { witnessSecretNamespaces?: string[] };
  metrics: Metrics;
  log: Logger;
}

export interface WitnessActivities {
  askWitness(cluster: string): Promise<Answer | undefined>;
}

/** Asks the API server that the cluster's object names now. Undefined when it names none. The hub's own trouble throws. */
export async function askWitness(context: WitnessContext, name: string): Promise<Answer | undefined> {
  const { kube, store, clock, reading, settings } = context;
  const signal = clock.timeout(limits.questionMs);
  const object = await kube.get({ resource: reading.platform.resource, name }, { signal });
  const { address, shown } = object ? witnessOf(reading.platform, object) : {};
  if (!object || !address || !shown) return undefined;

  const server = await withCredentials(kube, address, settings.witnessSecretNamespaces ?? [], signal);
  const askedAtMs = clock.monotonicMs();
  const reply =
    'lacking' in server ? { says: 'unasked' as const, detail: server.lacking } : await context.askServer(server);
  const { atMs } = await store.readStoreTime();
  // A process that was frozen has not been listening, and its time-out proves nothing.
  if (clock.monotonicMs() - askedAtMs > limits.questionMs + limits.evidenceAgeMs)
    throw new Error('the hub was too slow to tell whether the API server answered');
  context.metrics.questions.inc({ reply: reply.says });
  return { ...reply, id: shown.id, uid: object.metadata.uid, atMs };
}

export const witnessActivities = (context: WitnessContext): WitnessActivities => ({
  askWitness: (cluster) =>
    askWitness(context, cluster).catch((error: unknown) => {
      context.metrics.failedLooks.inc({ activity: 'askWitness' });
      context.log.warn(
        { cluster, why: describeError(error) },
        'cannot ask a witness, so its cluster is not evicted yet',
      );
      throw asFailure(error);
    }),
});
