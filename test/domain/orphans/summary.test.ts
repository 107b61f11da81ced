import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { NoTurn, Turns } from '../../../activities/orphans/turns.js';
import { orphanLimits } from '../../../domain/orphans/names.js';
import { compare } from '../../../domain/orphans/records.js';
import { Summary } from '../../../domain/orphans/summary.js';
import { hash } from '../../../domain/text/text.js';

const work = fc.constantFrom('a', 'b', 'c', 'd');
const record = fc.record(
  {
    work,
    hub: fc.constantFrom('this', 'other'),
    createdMs: fc.nat(3),
    unowned: fc.boolean(),
    mark: fc.constant({ by: 'rollcall' as const, ageMs: 0 }),
  },
  { requiredKeys: ['work', 'hub'] },
);

test('a summary counts as the records do, and its fingerprint tells two sets of orphans apart', () => {
  const property = fc.property(fc.array(record), fc.array(work), fc.array(work), (drafts, works, others) => {
    const records = drafts.map((each, at) => ({ ...each, name: `${each.hub}-${each.work}`, uid: `uid-${at}` }));
    const inventory = { hubHash: 'this', records };
    const summary = new Summary(inventory);
    const [whole, other] = [works, others].map((names) => compare(inventory, new Set(names)));
    const [brief, otherBrief] = [works, others].map((names) => summary.compare(new Set(names.map(hash))));
    const { orphans, returned, unowned } = whole!;
    expect(brief).toMatchObject({ orphans: orphans.length, returned: returned.length, unowned: unowned.length });
    expect(brief!.fingerprint === otherBrief!.fingerprint).toBe(JSON.stringify(whole) === JSON.stringify(other));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('large inventories take turns, a failure gives its turn back, and a wait ends', async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const turns = new Turns();
  const holders: ((error: Error) => void)[] = [];
  const hold = () =>
    turns
      .run((takeTurn) => takeTurn().then(() => new Promise((_, fail) => holders.push(fail))))
      .catch((error) => error);
  const all = Array.from({ length: orphanLimits.largeAtOnce + 2 }, hold);
  expect(await turns.run(async () => 'a small one')).toBe('a small one');
  await vi.advanceTimersByTimeAsync(0);
  expect(holders).toHaveLength(orphanLimits.largeAtOnce);

  holders[0]!(new Error('the agent went away'));
  await vi.advanceTimersByTimeAsync(orphanLimits.turnWaitMs);
  expect(holders).toHaveLength(orphanLimits.largeAtOnce + 1);
  expect(await all.at(-1)).toBeInstanceOf(NoTurn);
});
