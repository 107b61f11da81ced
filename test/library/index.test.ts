import { connect } from 'nats';
import { expect, it } from 'vitest';
import { Store } from '../../clients/store.js';
import { parseReport } from '../../domain/liveness/beat.js';
import { type Health, type HeartbeatOptions, startHeartbeat } from '../../library/index.js';
import { useFolder } from '../security/folder.js';

const folder = await useFolder();
const { url: natsUrl } = await folder.nats({});
const hub = await connect({ servers: natsUrl });
folder.atEnd(() => hub.close());
const store = await Store.open(hub);
await store.ensure(1);

async function start(options: Omit<HeartbeatOptions, 'natsUrl'>) {
  const heartbeat = await startHeartbeat({ natsUrl, intervalMs: 60_000, ...options });
  folder.atEnd(heartbeat.stop);
  return heartbeat;
}
const lastReport = async (cluster: string) => parseReport((await store.last(`rollcall.v1.beat.${cluster}`))!.data);

it('beats at once, and again when told that health has changed', async () => {
  let health: Health = { healthy: true };
  const heartbeat = await start({ cluster: 'shop.eu', clusterId: 'id-1', replica: 'a', health: () => health });
  await expect.poll(() => heartbeat.problem).toBeUndefined();
  expect(await lastReport('shop.eu')).toMatchObject({ healthy: true, clusterId: 'id-1', replica: 'a' });
  health = { healthy: false, reason: 'DiskFull' };
  heartbeat.beatNow();
  await expect.poll(() => lastReport('shop.eu')).toMatchObject(health);
});

it("takes the hub's pace", async () => {
  const assignment = JSON.stringify({ version: 1, status: 'accepted', intervalMs: 100, gracePeriodMs: 40_000 });
  hub.subscribe('rollcall.v1.ask.paced', { callback: (_, message) => void message.respond(assignment) });
  const beats = hub.subscribe('rollcall.v1.beat.paced');
  await hub.flush();
  const heartbeat = await start({ cluster: 'paced' });
  await expect.poll(() => beats.getReceived()).toBeGreaterThan(4);
  expect(heartbeat.status).toBe('accepted');
});

it.each([
  ['throws', () => JSON.parse('{')],
  ['is-async', async () => ({ healthy: true })],
])('sends an unhealthy beat when the health check %s', async (cluster, health) => {
  await start({ cluster, health: health as () => Health });
  await expect.poll(() => lastReport(cluster)).toMatchObject({ healthy: false, reason: 'HealthCheckFailed' });
});

it('refuses a name that is no Kubernetes name, and an interval that is no duration', async () => {
  await expect(start({ cluster: 'a b' })).rejects.toThrow('cluster cannot be "a b"');
  await expect(start({ cluster: 'a', intervalMs: NaN })).rejects.toThrow('intervalMs cannot be NaN');
});
