import { expect, test } from 'vitest';
import { callsForRenewal, mirrorPace } from '../../domain/leases/mirror.js';
import { loneBeat } from '../../domain/liveness/beat.js';
import type { Policy } from '../../domain/liveness/policy.js';
import type { Standing } from '../../domain/liveness/standing.js';
import type { Member, Moment } from '../../domain/relay/member.js';
import type { StoredPulse } from '../../domain/relay/pulse.js';

const G = 40_000;
const beat = (atMs: number, healthy = true) => loneBeat({ healthy }, { epoch: 1, seq: atMs, atMs });

function member(sources: Member['sources'], standing: Partial<Standing> = {}, policy: Partial<Policy> = {}) {
  return {
    sources,
    cluster: { accepted: true, policy: { mode: 'enforce', gracePeriodMs: G, ...policy } },
    standing: { verdict: 'ready', heard: true, watchedSinceMs: 0, gracePeriodMs: G, ...standing },
  } as Member;
}

function at(nowMs: number, hearingSinceMs = 0): Moment {
  const previous = { atMs: nowMs - 1_000, hearing: { sinceMs: hearingSinceMs, sinceSeq: hearingSinceMs } };
  return { nowMs, paused: false, pulse: { atMs: nowMs, seq: nowMs, maxGapMs: 10_000, previous } as StoredPulse };
}

const nats = beat(1_000);

test.each([
  ['until G has passed', member({ nats }), at(G + 999), true],
  ['no longer, even with no verdict written', member({ nats }), at(G + 1_000), false],
  ['while the store is out of reach', member({ nats }), undefined, true],
  ['for G after a deaf spell', member({ nats }), at(10 * G - 1, 9 * G), true],
  ['when the store has lost its beat', member({}), at(10 * G - 1, 9 * G), true],
  ['not a silent one while deaf', member({ nats }, { verdict: 'silent' }), undefined, false],
  ['not a silent one after a deaf spell', member({ nats }, { verdict: 'silent' }), at(10 * G - 1, 9 * G), false],
  ['a silent one that beats again', member({ nats }, { verdict: 'silent' }), at(2_000), true],
  ['not for bridged beats', member({ lease: nats }, { viaLease: true }), at(2_000), false],
  ['not one that has left NATS for its stock agent', member({ nats, lease: beat(2 * G) }), undefined, false],
  ['not for a stock agent that is needed', member({ nats, lease: beat(0) }, { viaLease: true }), at(2_000), false],
  ['one that it renewed last', { ...member({ nats }, { viaLease: true }), leaseMirrored: true }, at(2_000), true],
  ['not one never heard', member({}, { heard: false, verdict: 'waiting' }), at(2_000), false],
  ['an unhealthy one', member({ nats: beat(1_000, false) }), at(2_000), true],
  [
    'not where ill health is silence',
    member({ nats: beat(1_000, false) }, {}, { illHealthIsSilence: true }),
    at(2_000),
    false,
  ],
  ['not in observe mode', member({ nats }, {}, { mode: 'observe' }), at(2_000), false],
])('the mirror renews: %s', (_, subject, moment, renews) => expect(callsForRenewal(subject, moment)).toBe(renews));

test("slow timings of rollcall's own do not starve the stock controller", () => {
  const stock = { heartbeatIntervalMs: 10_000, gracePeriodMs: G };
  expect(mirrorPace({ heartbeatIntervalMs: 60_000, gracePeriodMs: 600_000 }, stock)).toEqual({
    everyMs: 10_000,
    afterQuietMs: 20_000,
  });
});
