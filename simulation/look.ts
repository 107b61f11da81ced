import { type Beat, isSame, loneBeat, nextBeat } from '../domain/liveness/beat.js';
import type { Evidence } from '../domain/liveness/evidence.js';
import { hearingAt } from '../domain/liveness/hearing.js';
import { decide } from '../domain/liveness/look.js';
import type { Cluster } from '../domain/liveness/policy.js';
import { graceMs, latestStanding, type Standing, stateOf } from '../domain/liveness/standing.js';
import { limits } from '../domain/protocol/limits.js';
import { type LookRequest, type LookResult, lookTimeoutMs, type Purpose } from '../domain/protocol/looks.js';
import { vouchForMs } from '../domain/relay/checkpoint.js';
import type { Member } from '../domain/relay/member.js';
import { brakeOn } from '../domain/relay/pulse.js';
import type { Replica } from './replica.js';
import type { World } from './world.js';

/** Yields wherever the real activity waits for a server, so that anything may happen in between. */
type Steps<Result> = Generator<void, Result>;

/** Runs one look on some replica. `done` gets undefined if it failed, however much of it was written. */
export function look(world: World, purpose: Purpose, request: LookRequest, done: (result?: LookResult) => void): void {
  const { time, temporal } = world;
  temporal.dispatch((replica) => {
    const { life } = replica;
    const steps = attempts(world, replica, purpose, request);
    const resume = (): void => {
      if (replica.life !== life) return time.after(lookTimeoutMs, done);
      const next = steps.next();
      time.after(world.latencyMs(), next.done ? () => done(next.value) : resume);
    };
    time.after(world.latencyMs(), resume);
  });
}

function* attempts(...given: Parameters<typeof attempt>): Steps<LookResult | undefined> {
  for (let count = 0; count < limits.conflictAttempts; count++) {
    const result = yield* attempt(...given);
    if (result !== 'conflict') return result;
  }
  return undefined;
}

/** The order of activities/look.ts, around the real `decide`. */
function* attempt(
  world: World,
  replica: Replica,
  purpose: Purpose,
  request: LookRequest,
): Steps<LookResult | 'conflict' | undefined> {
  const { api, store, random, setup } = world;
  if (api.down.on) return undefined;
  const found = api.objects.get(request.name);
  if (!found) return { outcome: 'gone' };
  yield;

  if (!store.usable) return undefined;
  const { cluster } = found;
  const read = readEvidence(world, replica, cluster, latestStanding(cluster.uid, found.standing, request.standing));
  const { standing, evidence, dropped } = decide(purpose, request, cluster, found.standing, read);
  const vouchMs = vouchForMs(setup.checkpointInterval, replica.members.size, cluster.policy.gracePeriodMs);
  const seen = { cluster, standing, evidence, vouchForMs: vouchMs, deliveries: [] };
  if (dropped) return { outcome: 'dropped', ...seen };

  const label = stateOf(standing);
  const changes = [
    ...(found.standing === standing ? [] : [{ standing }]),
    ...(found.label === label ? [] : [{ label }]),
  ];
  let object = found;
  for (const change of changes) {
    yield;
    const mishap = api.flaky.on ? random.pick(['conflict', 'refused', 'unanswered', 'none', 'none'] as const) : 'none';
    if (api.down.on || mishap === 'refused') return undefined;
    const patched = mishap === 'conflict' ? undefined : api.patch(object, change);
    if (!patched) return 'conflict';
    if (mishap === 'unanswered') return undefined;
    object = patched;
  }
  return { outcome: changes.length > 0 ? 'written' : 'unchanged', ...seen };
}

/** As activities/evidence.ts reads it. */
function readEvidence(world: World, replica: Replica, cluster: Cluster, standing: Standing | undefined): Evidence {
  const { store, api } = world;
  const { nowMs, pulse } = store;
  const named = replica.members.get(cluster.name);
  const member: Member | undefined = named?.cluster.uid === cluster.uid ? named : undefined;
  const witnessed = (): Beat | undefined => {
    const stored = store.beats.get(cluster.name);
    const followed = member?.sources.nats;
    if (!stored) return followed;
    const beat = loneBeat(stored.report, stored.position);
    if (!followed) return beat;
    const ahead = followed.epoch === beat.epoch && followed.seq > beat.seq && followed.atMs >= beat.atMs;
    if (ahead || isSame(followed, beat)) return followed;
    return nextBeat(followed, beat, standing?.clusterId, graceMs(standing, cluster.policy, nowMs));
  };
  return {
    nowMs,
    hearing: hearingAt(pulse, nowMs),
    beat: witnessed(),
    firstSeenMs: member?.firstSeenMs,
    brake: brakeOn(pulse?.brakes, cluster.group, nowMs),
    paused: api.paused.on || api.down.on,
  };
}
