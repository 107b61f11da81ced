import { describe, expect, test } from 'vitest';
import { eventually } from '../harness/member.js';
import { E, G, useWorld } from '../harness/world.js';

const world = useWorld();

describe.concurrent('from heartbeat to eviction', () => {
  test('a beating cluster is Ready, by way of a heartbeat signal', async () => {
    // A workflow reads for itself a beat that is already there when it starts.
    const cluster = await world.create('alive.eu.example', { startupGracePeriod: '5m' });
    await cluster.reaches('waiting');
    cluster.startBeating();
    await cluster.reaches('ready');
    expect(cluster.condition).toMatchObject({ status: 'True', reason: 'HeartbeatReceived' });
    expect(cluster.taints).toEqual([]);
    await eventually(async () => expect(await cluster.eventReasons()).toEqual(['HeartbeatReceived']));
    await eventually(async () =>
      expect((await cluster.signals()).find(({ why }) => why === 'heard')).toMatchObject({ beat: { healthy: true } }),
    );
  });

  test("a silent one is Unknown after G and evicted after E; recovery removes our taints and keeps a user's", async () => {
    const cluster = await world.ready('dies', {
      taints: [{ key: 'example.com/gpu', value: 'yes', effect: 'NoSchedule' }],
    });
    cluster.stopBeating();

    await world.expectOnTime(await cluster.passes('silent'), cluster.lastBeatAtMs + G);
    const silent = cluster.versions.find(
      ({ object }) => object.metadata.labels?.['rollcall.dev/state'] === 'silent',
    )!.object;
    expect(silent.spec.taints.map(({ key }) => key)).toEqual(['example.com/gpu', 'rollcall.dev/unreachable']);

    const { notReadySinceMs } = silent.status.standing;
    expect(notReadySinceMs).toBeGreaterThanOrEqual(cluster.lastBeatAtMs + G);
    await world.expectOnTime(await cluster.reaches('evicted'), notReadySinceMs + E);
    expect(cluster.condition).toMatchObject({ status: 'Unknown', reason: 'HeartbeatStopped' });
    expect(cluster.taints).toEqual([
      'example.com/gpu:NoSchedule',
      'rollcall.dev/unreachable:NoSchedule',
      'rollcall.dev/evicted:NoExecute',
    ]);

    cluster.startBeating();
    await cluster.reaches('ready');
    expect(cluster.object.spec.taints).toEqual([{ key: 'example.com/gpu', value: 'yes', effect: 'NoSchedule' }]);
    expect(cluster.states).toEqual(['ready', 'silent', 'evicted', 'ready']);
    await eventually(async () =>
      expect(await cluster.eventReasons()).toEqual([
        'HeartbeatReceived',
        'HeartbeatStopped',
        'Evicted',
        'HeartbeatReceived',
      ]),
    );
  });

  test('one that is never heard is Unknown after the start-up grace, and is never evicted', async () => {
    const createdAtMs = Date.now();
    const cluster = await world.create('never-heard');
    await world.expectOnTime(await cluster.reaches('silent'), createdAtMs + 4_000, 4_000);
    expect(cluster.condition).toMatchObject({ status: 'Unknown', reason: 'NeverHeard' });
    await world.hearsFor(2 * E);
    expect(cluster.states).toEqual(['silent']);
  });

  test('a beat from before the object existed does not count', async () => {
    await world.store.put('rollcall.v1.beat.early', '');
    const cluster = await world.create('early');
    await cluster.reaches('silent');
    expect(cluster.states).toEqual(['silent']);
    expect(cluster.condition.reason).toBe('NeverHeard');
  });

  test("an unhealthy one is False with the beat's reason after one threshold, and Ready after the other", async () => {
    const cluster = await world.ready('ill', { failureThreshold: '2s', recoveryThreshold: '2s' });
    const illFromMs = Date.now();
    cluster.startBeating({ healthy: false, reason: 'etcd down', message: 'no\u001b[31m quorum\n' });
    await world.expectOnTime(await cluster.passes('unhealthy'), illFromMs + 2_000);
    expect((await cluster.reaches('evicted')) - illFromMs).toBeGreaterThanOrEqual(2_000 + E);
    expect(cluster.condition).toMatchObject({ status: 'False', reason: 'EtcdDown', message: 'no [31m quorum' });
    expect(cluster.taints).toEqual(['rollcall.dev/not-ready:NoSchedule', 'rollcall.dev/evicted:NoExecute']);

    cluster.startBeating({ healthy: false, reason: 'StillIll' });
    await eventually(() => expect(cluster.condition.reason).toBe('StillIll'));
    const wellFromMs = Date.now();
    cluster.startBeating();
    await world.expectOnTime(await cluster.reaches('ready'), wellFromMs + 2_000);
  });

  test('an unreadable beat is reported, and evicts nothing', async () => {
    const cluster = await world.ready('garbled');
    cluster.startBeating('{"healthy": tru');
    await cluster.reaches('unhealthy');
    expect(cluster.condition.reason).toBe('MalformedHeartbeat');
    await world.hearsFor(2 * E);
    expect(cluster.states).toEqual(['ready', 'unhealthy']);
  });

  test('no countdown runs while a cluster is not accepted', async () => {
    const cluster = await world.create('applicant', { accepted: false });
    await cluster.reaches('waiting');
    await world.hearsFor(4_000 + G);
    expect(cluster.state).toBe('waiting');
    expect(cluster.condition).toBeUndefined();

    await cluster.patch({ spec: { accepted: true } });
    cluster.startBeating();
    await cluster.reaches('ready');
    cluster.stopBeating();
    await cluster.passes('silent');
    await cluster.patch({ spec: { accepted: false } });
    await cluster.reaches('waiting');
    expect([cluster.condition, cluster.taints]).toEqual([undefined, []]);
  });

  test('its timers are no longer than the grace period and the eviction delay', async () => {
    const cluster = await world.ready('timed', { gracePeriod: '12s', evictionDelay: '1m' });
    cluster.stopBeating();
    await world.expectOnTime(await cluster.reaches('silent'), cluster.lastBeatAtMs + 12_000, 12_000);
    const longest = async (summary: RegExp) =>
      (await cluster.timers())
        .filter((timer) => summary.test(timer.summary))
        .map(({ ms }) => ms)
        .sort((a, b) => b - a)[0];
    await eventually(async () => expect(await longest(/eviction delay ends/)).toBeLessThanOrEqual(60_000));
    expect(await longest(/grace period ends/)).toBeLessThanOrEqual(12_000);
  });

  test('a running delay can be raised and lowered, and counts from its original start', async () => {
    const cluster = await world.ready('reprieved', { evictionDelay: '8s' });
    cluster.stopBeating();
    await cluster.reaches('silent');
    const { notReadySinceMs } = cluster.object.status.standing;
    await cluster.patch({ spec: { evictionDelay: '1h' } });
    await eventually(() =>
      expect(Date.parse(cluster.object.status.evictionDueTime)).toBeCloseTo(notReadySinceMs + 3_599_500, -3.1),
    );
    await world.hearsFor(9_000);
    expect(cluster.state).toBe('silent');

    const loweredAtMs = Date.now();
    await cluster.patch({ spec: { evictionDelay: '9s' } });
    await world.expectOnTime(await cluster.reaches('evicted'), loweredAtMs);
    expect(cluster.object.status.standing.notReadySinceMs).toBe(notReadySinceMs);
  });

  /**
   * Gives the number of looks. It is 0 if the round shows nothing: the hub was deaf, which rightly moves the deadline, or
   * was so busy that a look of another kind gave the verdict.
   */
  async function looksWhenEarly(name: string) {
    const cluster = await world.ready(name, { gracePeriod: '10s', evictionDelay: 'never' });
    const { length: before } = await cluster.signals();
    const hearing = await world.hearing();
    cluster.stopBeating();
    const overdue = await eventually(async () => {
      const signal = (await cluster.signals()).slice(before).find(({ why }) => why === 'overdue');
      expect(signal).toBeDefined();
      return signal;
    });
    // This makes the workflow take the store's clock to be ahead.
    await cluster.workflow.signal('heartbeat', { ...overdue, nowMs: Date.now() + 700 });

    expect((await cluster.reaches('silent')) - cluster.lastBeatAtMs).toBeGreaterThanOrEqual(10_000);
    const looks = (await cluster.runs()).flat().map((e) => e.activityTaskScheduledEventAttributes?.activityType?.name);
    const heardThroughout = hearing !== undefined && hearing.sinceMs === (await world.hearing())?.sinceMs;
    return heardThroughout ? looks.filter((each) => each === 'markUnknown').length : 0;
  }

  test('a look that comes a moment early waits for the deadline, and needs no second timer', async () => {
    let looks = 0;
    for (let round = 0; looks === 0 && round < 4; round++) looks = await looksWhenEarly(`early-look-${round}`);
    expect(looks).toBe(1);
  });

  test('signals that make no sense do not harm a workflow', async () => {
    const cluster = await world.ready('pestered');
    for (const name of ['heartbeat', 'roster', 'permit']) {
      for (const payload of [
        null,
        'text',
        { nowMs: 'x' },
        { nowMs: 1, vouchForMs: 1, revision: 1, beat: { seq: {} } },
      ]) {
        await cluster.workflow.signal(name, payload);
      }
    }
    cluster.stopBeating();
    await cluster.reaches('evicted');
  });

  test('a condition, label or taint that someone else changes is put right', async () => {
    const cluster = await world.ready('vandalised');
    await cluster.patch({
      metadata: { labels: { 'rollcall.dev/state': 'silent' } },
      spec: { taints: [{ key: 'rollcall.dev/evicted', effect: 'NoExecute' }] },
    });
    await cluster.patch({ status: { standing: null, conditions: [{ type: 'Theirs', status: 'True' }] } }, 'status');
    await eventually(async () => {
      const { metadata, spec, status } = await cluster.get();
      expect([metadata.labels['rollcall.dev/state'], spec.taints]).toEqual(['ready', undefined]);
      expect(status.conditions).toMatchObject([{ type: 'Theirs' }, { type: 'Ready', status: 'True' }]);
    });
  });
});
