import { describe, expect, test } from 'vitest';
import { eventually } from '../../harness/member.js';
import { G, useWorld } from '../../harness/world.js';

const world = useWorld({
  hub: { checkpointInterval: '0s' },
  stack: { temporal: { dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 60 } } },
});

describe.concurrent('with a checkpoint interval of 0s', () => {
  test('every beat is a signal, and none is lost as the workflow continues as new in mid-countdown', async () => {
    const cluster = await world.ready('chatty', {
      evictionDelay: '10s',
      heartbeatInterval: '100ms',
      gracePeriod: '30s',
    });
    cluster.stopBeating();
    const sent: number[] = [];
    const beat = async () => {
      const { seq } = await world.nats.jetstream().publish('rollcall.v1.beat.chatty', '{"healthy":false}');
      sent.push(seq);
      await eventually(async () =>
        expect((await cluster.workflow.query<any>('actor')).known.evidence.beat.seq).toBe(seq),
      );
    };
    await beat();
    await cluster.reaches('unhealthy');
    const { notReadySinceMs } = cluster.object.status.standing;
    const runsBefore = (await cluster.runs()).length;
    while (sent.length < 30) await beat();

    expect((await cluster.runs()).length).toBeGreaterThan(runsBefore + 1);
    expect((await cluster.signals()).map(({ beat }) => beat?.seq)).toEqual(expect.arrayContaining(sent));
    cluster.startBeating({ healthy: false });
    expect((await cluster.reaches('evicted', 90_000)) - notReadySinceMs).toBeGreaterThanOrEqual(10_000);
    expect(cluster.object.status.standing.notReadySinceMs).toBe(notReadySinceMs);
    cluster.stopBeating();
  });

  test('silence is still noticed after G', async () => {
    const { cluster, sinceMs } = await world.dies('quiet', '1s');
    expect(sinceMs - cluster.lastBeatAtMs).toBeGreaterThanOrEqual(G);
    await cluster.reaches('evicted');
  });
});
