import type { Store, StoreSettings } from '../../../clients/store.js';
import { hearingAt } from '../../../domain/liveness/hearing.js';
import type { Snapshot } from '../../../reports/status/snapshot.js';
import { formatAge } from '../../../domain/text/age.js';
import { failed, type Finding, ok, warning } from './finding.js';
import { checkEachServer } from './nats-servers.js';
import { checkAccount, checkStream } from './stream.js';

const startHub = 'Start rollcall hub. If it runs, read its log, and check that it uses this NATS server and account.';

export async function checkNats(store: Store, settings: StoreSettings): Promise<Finding[]> {
  const { version = '' } = store.connection.info ?? {};
  const [major = 0, minor = 0] = version.split('.').map(Number);
  const server = `NATS ${version} at ${store.connection.getServer()}`;
  if (major === 2 && minor < 9) return [failed(`${server} is too old`, 'Upgrade nats-server to 2.9 or later.')];

  const stream = await store.streamInfo();
  const findings = await Promise.all([
    stream ? checkStream(store, stream) : checkAccount(store),
    checkEachServer(settings),
  ]);
  return [ok(`${server}, with JetStream`), ...findings.flat()];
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
