import { connect } from 'nats';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { Metrics } from '../../../clients/metrics.js';
import { floodLimits, manyStrangers, Meter } from '../../../domain/protocol/floods.js';
import { prefixes } from '../../../domain/protocol/names.js';
import { Intake } from '../../../workers/agents/intake.js';
import { recordingLog, useFolder } from '../../security/folder.js';

describe('the meter', () => {
  const flooders = (count: number, each: (index: number) => Parameters<Meter['count']>) => {
    const meter = new Meter();
    return new Set(Array.from({ length: count }, (_, index) => meter.count(...each(index))).filter(Boolean));
  };

  test('lets a whole fleet speak at once, and one sender keep to its limit for good', () => {
    expect(flooders(20_000, (index) => [`c${index}`, true, 200, 0]).size).toBe(0);
    expect(flooders(1_000, (index) => ['a', true, 200, (index * 1000) / floodLimits.messagesPerSecond]).size).toBe(0);
  });

  test('names a sender that is over in count or in bytes, with or without a cluster object', () => {
    expect(flooders(floodLimits.messagesPerSecond + 1, () => ['a', true, 0, 0])).toEqual(new Set(['a']));
    expect(flooders(2, () => ['b', false, floodLimits.bytesPerSecond, 0])).toEqual(new Set(['b']));
  });

  test('counts ever new names as one sender, and repeats no name that could not be a cluster', () => {
    const many = new Set([manyStrangers]);
    expect(flooders(floodLimits.strangersPerSecond + 1, (index) => [`c${index}`, false, 0, 0])).toEqual(many);
    expect(flooders(5, (index) => [`c${index}`, false, floodLimits.bytesPerSecond, 0])).toEqual(many);
    expect(flooders(100, () => ['\u001b[2J', false, 0, 0])).toEqual(many);
  });
});

describe('the intake', async () => {
  const folder = await useFolder();
  const { url } = await folder.nats({ jetstream: false });
  afterEach(() => vi.restoreAllMocks());

  async function listening(traffic: 'ask' | 'nodes' | 'inventory') {
    const [nats, sender] = await Promise.all([connect({ servers: url }), connect({ servers: url })]);
    const members = new Map(['loud', 'quiet'].map((name) => [name, { cluster: { name } } as any]));
    const [metrics, { log, text }, stop] = [new Metrics(), recordingLog(), new AbortController()];
    const intake = new Intake({ nats, view: { members, follower: { overwritten: 0 } }, metrics, log });
    const heard: string[] = [];
    const running = intake.listen(traffic, { signal: stop.signal }, (name) => heard.push(name));
    folder.atEnd(() => (stop.abort(), running.then(() => Promise.all([nats.close(), sender.close()]))));
    await nats.flush();
    async function send(name: string, count = 1) {
      for (let index = 0; index < count; index++) sender.publish(prefixes[traffic] + name);
      await sender.flush();
      await nats.flush();
      await nats.flush();
    }
    return { nats, send, heard, text, metrics: () => metrics.registry.metrics() };
  }

  test.each(['ask', 'nodes', 'inventory'] as const)(
    'has the server drop a flood of %s, and hears the others',
    async (traffic) => {
      const { nats, send, heard, text, metrics } = await listening(traffic);
      await send('loud', 200);
      expect(heard.length).toBeLessThanOrEqual(2 * floodLimits.messagesPerSecond);
      expect(text()).toContain(`"cluster":"loud","subject":"${traffic}"`);
      expect(await metrics()).toContain(`rollcall_flooding{cluster="loud",subject="${traffic}"} 1`);

      const before = nats.stats().inMsgs;
      await send('loud', 200);
      await send('quiet');
      expect(nats.stats().inMsgs - before).toBe(1);
      expect(heard.at(-1)).toBe('quiet');
    },
  );

  test('listens to a flooder again, later to unknown names too, and then stops naming it', async () => {
    const { send, heard, metrics } = await listening('ask');
    await send('loud', 200);
    const now = performance.now.bind(performance);
    const after = (ms: number) => vi.spyOn(performance, 'now').mockImplementation(() => now() + ms);
    const isHeard = (name: string) => ((heard.length = 0), send(name).then(() => heard.includes(name)));

    after(floodLimits.mutedMs);
    await expect.poll(() => isHeard('loud')).toBe(true);
    expect(await isHeard('stranger')).toBe(false);
    after(floodLimits.namedForMs);
    await expect.poll(() => isHeard('stranger')).toBe(true);
    expect(await metrics()).not.toContain('loud');
  });
});
