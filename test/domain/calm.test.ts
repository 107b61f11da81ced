import fc from 'fast-check';
import { expect, it } from 'vitest';
import { judge } from '../../domain/liveness/judge.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { isCalm } from '../../domain/relay/calm.js';
import { beatOf, isOverdue, Members } from '../../domain/relay/fleet.js';
import { histories } from './arbitraries.js';
import { at, beatAt, clusterOf, epoch, evidenceAt, seeded } from './fixtures.js';

function memberOf(cluster = clusterOf(), beat = beatAt(0), standing = judge(undefined, cluster, evidenceAt(0, beat))) {
  const members = new Members();
  const member = members.upsert(cluster, standing, false, at(0));
  members.hear(member, 'nats', beat, beat);
  return { members, member };
}

it('the rules find a calm member Ready, healthy and on time', () => {
  let calm = 0;
  fc.assert(
    fc.property(histories, (history) => {
      let standing: Standing | undefined;
      for (const { cluster, evidence } of history) {
        const before = standing;
        standing = judge(before, cluster, evidence);
        for (const shown of [before, standing]) {
          if (!shown || !evidence.beat) continue;
          const { member } = memberOf(cluster, evidence.beat, shown);
          if (!isCalm(member, evidence.nowMs, evidence.hearing && { ...evidence.hearing, epoch })) continue;
          calm += 1;
          const beat = beatOf(member, evidence);
          expect([standing.verdict, beat?.healthy, isOverdue(member, beat, evidence)]).toEqual(['ready', true, false]);
        }
      }
    }),
    { ...seeded, numRuns: 1_500 },
  );
  expect(calm).toBeGreaterThan(100);
});

it('a member is calm until its beat is overdue', () => {
  const { member } = memberOf();
  const hearing = { sinceMs: at(0), sinceSeq: 1, epoch };
  expect([19.999, 20].map((second) => isCalm(member, at(second), hearing))).toEqual([true, false]);
});

it('a beat from before the present hearing, or from a lost stream, is left to the rules', () => {
  const { member } = memberOf();
  expect(isCalm(member, at(-60), { sinceMs: at(-90), sinceSeq: 11, epoch })).toBe(false);
  expect(isCalm(member, at(-60), { sinceMs: at(-90), sinceSeq: 1, epoch: epoch + 1 })).toBe(false);
});

it.each([
  ['drift', {}, true],
  ['a change of its settings', { group: 'north' }, false],
  ['its deletion', { deleting: true }, false],
])('%s ends the calm', (_, fields, drifted) => {
  const { members, member } = memberOf();
  members.upsert(clusterOf({}, fields), member.standing, drifted, at(1));
  expect(isCalm(member, at(1), undefined)).toBe(false);
});
