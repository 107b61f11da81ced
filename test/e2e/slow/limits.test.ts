import { describe, expect, test } from 'vitest';
import { limits } from '../../../domain/protocol/limits.js';
import { eventually } from '../../harness/member.js';
import { G, useWorld } from '../../harness/world.js';

// An account with little room, as a hosted one has.
const account = 'accounts: { small: { jetstream: { max_file: 16MB }, users: [{ user: u, password: p }] } }';
const world = useWorld({ stack: { nats: { config: `${account}\nno_auth_user: u` } } });

describe('past the limits', () => {
  const refused = (reason: string) => world.metric(`rollcall_beats_refused_total{reason="${reason}"}`);

  test('an agent that flips its health 1,000 times a second floods neither Temporal nor the API server', async () => {
    const [flipper, other] = await Promise.all([
      world.ready('flipper', { evictionDelay: 'never' }),
      world.ready('neighbour'),
    ]);
    flipper.stopBeating();
    other.stopBeating();
    const fromMs = Date.now();
    other.beat();
    let sent = 0;
    const flood = setInterval(() => {
      while (sent < Math.min(Date.now() - fromMs, 60_000))
        flipper.beat({ healthy: sent++ % 2 === 0, reason: `Reason${sent}` });
    }, 5);
    const named = () => eventually(async () => expect(await world.metric('rollcall_flooding')).toBeGreaterThan(0));
    await other
      .reaches('evicted')
      .then(named)
      .finally(() => clearInterval(flood));

    const allowed = limits.signalBurst + (Date.now() - fromMs) / 1000 + 2;
    expect(sent).toBeGreaterThan(2 * G - 100);
    expect((await flipper.signals()).length).toBeLessThan(allowed);
    // A transition is two writes, and a look that is dropped may be followed by another.
    expect(world.writesBy('hub').filter(({ objectRef }) => objectRef.name === 'flipper').length).toBeLessThan(
      4 * allowed,
    );
    expect(await refused('too_fast')).toBeGreaterThan(0);
    expect(await world.metric('rollcall_flooding{cluster="flipper",subject="beat"}')).toBe(1);
    expect(await world.metric('rollcall_flooding{cluster="neighbour"')).toBe(0);
    flipper.startBeating();
    await eventually(() => expect(flipper.state).toBe('ready'));
  });

  test('one that floods the hub with questions is named, and the others are answered', async () => {
    await Promise.all([world.ready('curious'), world.ready('modest')]);
    for (let index = 0; index < 5_000; index++)
      world.nats.publish('rollcall.v1.ask.curious', '', { reply: '_INBOX.none' });
    await eventually(async () =>
      expect(await world.metric('rollcall_flooding{cluster="curious",subject="ask"}')).toBe(1),
    );
    await eventually(async () =>
      expect((await world.nats.request('rollcall.v1.ask.modest')).json()).toMatchObject({ status: 'accepted' }),
    );
  });

  test('a beat that is too large is counted, and still shows life', async () => {
    const cluster = await world.ready('verbose');
    cluster.beat({ message: 'x'.repeat(900_000) });
    cluster.startBeating({ message: 'x'.repeat(limits.beatBytes) });
    await cluster.reaches('unhealthy');
    expect(cluster.condition).toMatchObject({ reason: 'MalformedHeartbeat', message: 'The beat is over 65536 bytes.' });
    expect(await refused('too_large')).toBeGreaterThan(0);
    cluster.startBeating();
  });

  test("unknown names are counted and deleted from the store, and a dead cluster's last beat is not", async () => {
    const cluster = await world.ready('outnumbered');
    cluster.stopBeating();
    for (let index = 0; index < 5 * limits.unknownNames; index++)
      world.nats.publish(`rollcall.v1.beat.Stranger_${index}.\u001b[2J`);
    await cluster.reaches('evicted');
    await eventually(async () => {
      expect(await refused('too_many_names')).toBeGreaterThan(0);
      expect((await world.store.manager.streams.info('ROLLCALL')).state.messages).toBeLessThan(
        limits.unknownNames + 20,
      );
    });
    expect(await world.store.last('rollcall.v1.beat.outnumbered')).toBeDefined();
  });

  test('a store that was filled while no hub ran is cleared by the next, and no cluster loses its last beat', async () => {
    const [live, large] = await Promise.all([world.ready('squeezed'), world.ready('bloated')]);
    large.stopBeating();
    await world.hub.process.kill();
    const put = (name: string, bytes: number) => world.store.put(`rollcall.v1.beat.${name}`, 'x'.repeat(bytes));
    await put('bloated', 900_000);
    let names = 0;
    for (const bytes of [900_000, limits.beatBytes, 1_000, 0])
      while (
        names < 5_000 &&
        (await put(`filler-${names++}`, bytes).then(
          () => true,
          () => false,
        ))
      );
    expect(world.store.isFull()).toBe(true);

    world.hub = await world.startHub();
    // Once there is room, some of the smaller fillers may stay.
    await eventually(async () => expect((await world.store.streamInfo())!.state.bytes).toBeLessThan(2_000_000));
    // Version 2.9 takes the hub's own writes again so soon that the known cluster's large beat need not give way.
    const mostBytes = world.nats.info!.version.startsWith('2.9.') ? 900_000 : limits.beatBytes;
    await eventually(async () =>
      expect((await world.store.last('rollcall.v1.beat.bloated'))!.data.length).toBeLessThanOrEqual(mostBytes),
    );
    await world.hearsFor(G);
    expect(live.state).toBe('ready');
  });
});
