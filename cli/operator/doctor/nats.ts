import { StorageType } from 'nats';
import type { Store } from '../../../clients/store.js';
import { Misconfigured } from '../../../clients/waiting.js';
import { hearingAt } from '../../../domain/liveness/hearing.js';
import { streamName } from '../../../domain/protocol/names.js';
import type { Snapshot } from '../../../reports/status/snapshot.js';
import { formatAge } from '../../output/age.js';
import { failed, type Finding, ok, warning } from './finding.js';

const safeReplicas = 3;
const startHub = 'Start rollcall hub. If it runs, read its log, and check that it uses this NATS server and account.';

export async function checkNats(store: Store): Promise<Finding[]> {
  const { version = '', connect_urls: peers = [] } = store.connection.info ?? {};
  const [major = 0, minor = 0] = version.split('.').map(Number);
  const server = `NATS ${version} at ${store.connection.getServer()}`;
  if (major === 2 && minor < 9) return [failed(`${server} is too old`, 'Upgrade nats-server to 2.9 or later.')];

  const reached = ok(`${server}, with JetStream`);
  const stream = await store.streamInfo();
  if (!stream) return [reached];
  try {
    // The stream exists, so this only checks it.
    await store.ensure('auto');
  } catch (error) {
    if (!(error instanceof Misconfigured)) throw error;
    return [reached, failed(`the stream ${streamName} is not as the hub needs it`, error.message)];
  }
  const { storage, num_replicas: replicas } = stream.config;
  if (storage !== StorageType.File) {
    const fix = `Run nats stream rm ${streamName}, and the hub makes one on disk.`;
    return [reached, warning(`the stream ${streamName} is kept in memory`, fix)];
  }
  if (peers.length >= safeReplicas && replicas < safeReplicas) {
    const message = `the stream ${streamName} has ${replicas} of ${safeReplicas} replicas, so losing one server makes the hub deaf`;
    return [reached, warning(message, `Run nats stream edit ${streamName} --replicas ${safeReplicas}.`)];
  }
  return [reached, ok(`the stream ${streamName} is as the hub needs it`)];
}

/** Before the first hub has run, its absence is no failure: doctor is for checking beforehand too. */
export function checkPulse(snapshot: Snapshot | undefined): Finding[] {
  if (!snapshot?.pulse) return [warning('no hub has run on this NATS yet', startHub)];
  const { pulse, nowMs } = snapshot;
  const hearing = hearingAt(pulse, nowMs);
  if (!hearing) return [failed(`the hub is deaf: its last pulse was ${formatAge(nowMs - pulse.atMs)} ago`, startHub)];
  if (pulse.tenure === 'ailing') {
    const message = `replica ${pulse.holder} hears, but cannot reach Temporal or the API server`;
    return [failed(message, "That replica's /readyz and its log say which. Restore its way to that server.")];
  }
  return [ok(`replica ${pulse.holder} relays, and the hub has been hearing for ${formatAge(nowMs - hearing.sinceMs)}`)];
}
