import { expect, test } from 'vitest';
import { parseStanding } from '../../domain/protocol/wire.js';
import { command } from '../cli/command.js';
import type { Member } from '../harness/member.js';
import { hubUser, usePlatform } from './hub.js';

const hub = usePlatform('ocm', { mode: 'observe', mirrorLeases: true, startupGracePeriod: '1m' });
const { world } = hub;

const verdictOf =
  ({ name }: Member) =>
  async () =>
    parseStanding((await world.store.last(`rollcall.v1.hub.observed.${name}`))?.data)?.verdict;

test('a live cluster that the stock controller drops is on record after it has taken that back', async () => {
  const cluster = await hub.create('wronged');
  cluster.startBeating();
  const type = 'ManagedClusterConditionAvailable';
  await hub.setCondition(cluster, type, 'True', 'ManagedClusterAvailable');
  await expect.poll(verdictOf(cluster)).toBe('ready');
  await world.hearsFor(2_000);
  await hub.setCondition(cluster, type, 'Unknown', 'ManagedClusterLeaseUpdateStopped');
  await world.hearsFor(1_000);
  await hub.setCondition(cluster, type, 'True', 'ManagedClusterAvailable');

  const printed = async (...args: string[]) => (await command(args, world.stack.env)).stdout;
  await expect
    .poll(() => printed('report'), { interval: 1_000 })
    .toContain('It called 1 live cluster Unknown; rollcall would have kept it.');
  expect(await printed('explain', 'wronged')).toMatch(
    /stock +the platform's own condition became Unknown \(ManagedClusterLeaseUpdateStopped\); rollcall's last beat/,
  );
  expect(await printed('status')).toContain('it called 1 down in the last 7 days that rollcall had Ready');
  cluster.stopBeating();
});

test('with only the right to read, observe hears a stock agent, notices its end and writes nothing', async () => {
  const [stock, onNats] = await Promise.all([hub.create('observed'), hub.create('unmirrored')]);
  const agent = hub.stockAgent(stock);
  onNats.startBeating();
  for (const cluster of [stock, onNats]) await expect.poll(verdictOf(cluster)).toBe('ready');

  const report = { version: 1, total: 1, stale: 1, names: [], validForMs: 600_000 };
  world.nats.publish('rollcall.v1.nodes.unmirrored', JSON.stringify(report));
  await agent.stop();
  await expect.poll(verdictOf(stock)).toBe('silent');
  expect([stock, onNats].map(hub.statuses)).toEqual([['True'], []]);
  // The audit log has refused writes too.
  expect(world.writesBy(hubUser)).toEqual([]);
});
