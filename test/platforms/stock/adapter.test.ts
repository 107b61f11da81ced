import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { type Standing, verdicts } from '../../../domain/liveness/standing.js';
import { readCluster } from '../../../platforms/cluster.js';
import { hubRights } from '../../../platforms/rights.js';
import { objectWith, readingOn, standingWith } from '../objects.js';

function merged(target: any, patch: any): any {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = merged(result[key], value);
  }
  return result;
}

describe.each([
  ['ocm', 'ManagedClusterConditionAvailable'],
  ['karmada', 'Ready'],
  ['gardener', 'GardenletReady'],
] as const)('beside the stock controller and agent of %s', (name, type) => {
  /** One object, which rollcall and others take turns to write. */
  function scene(settings: object = {}) {
    const reading = readingOn(name, settings);
    const { platform } = reading;
    let seconds = 0;
    const self = {
      platform,
      object: objectWith(),
      status: () => platform.conditionOf(self.object)?.status,
      stockWrites(status: string) {
        const others = self.object.status.conditions.filter((each) => each.type !== type);
        const lastTransitionTime = new Date(1000 * ++seconds).toISOString();
        self.object.status.conditions = [...others, { type, status, reason: 'Stock', lastTransitionTime }];
      },
      /** Makes the writes that are owed, and counts them. */
      settle(standing: Standing, { mayBeBack = false, most = 5 } = {}) {
        for (let writes = 0; writes < most; writes++) {
          const cluster = readCluster(reading, self.object);
          const write = platform.nextWrite(self.object, standing, cluster, { mode: 'enforce', mayBeBack });
          if (!write) return writes;
          expect('status' in write.patch).toBe(write.subresource === 'status');
          self.object = merged(self.object, write.patch);
        }
        return most;
      },
    };
    return self;
  }

  test('any standing is on the object after one write, and wholly shown after three at most', () => {
    const step = fc.record({
      stock: fc.constantFrom(undefined, 'True', 'False', 'Unknown'),
      verdict: fc.constantFrom(...verdicts),
      viaLease: fc.constantFrom(undefined, true),
      evictedAtMs: fc.constantFrom(undefined, 2_000_000),
      mayBeBack: fc.boolean(),
    });
    const options = fc.record({ mirrorLeases: fc.boolean(), manageLifecycle: fc.boolean() });
    fc.assert(
      fc.property(options, fc.array(step, { maxLength: 6 }), (settings, steps) => {
        const it = scene(settings);
        for (const [revision, { stock, mayBeBack, ...fields }] of steps.entries()) {
          if (stock) it.stockWrites(stock);
          const before = it.status();
          const standing = standingWith({ ...fields, revision });
          it.settle(standing, { mayBeBack, most: 1 });
          expect(it.platform.standingOf(it.object)).toEqual(standing);
          expect(it.settle(standing, { mayBeBack })).toBeLessThanOrEqual(settings.manageLifecycle ? 2 : 1);
          if (fields.verdict === 'waiting' || (fields.viaLease && fields.verdict !== 'silent'))
            expect(it.status()).toBe(before);
          else if (fields.verdict === 'ready') expect(it.status()).toBe('True');
          else if (fields.verdict === 'silent' && !mayBeBack) expect(it.status()).toBe('Unknown');
        }
      }),
      { seed: 4, numRuns: 150 },
    );
  });

  test("the stock controller's Unknown stays while the stock agent is there to answer it", () => {
    const it = scene();
    const ready = standingWith({ viaLease: true });
    it.settle(ready);
    it.stockWrites('Unknown');
    expect(it.settle(ready)).toBe(0);
  });

  test("the stock agent's True stays while it may be back, and no longer", () => {
    const it = scene();
    const silent = standingWith({ verdict: 'silent', viaLease: true });
    it.settle(silent);
    it.stockWrites('True');
    expect(it.settle(silent, { mayBeBack: true })).toBe(0);
    it.settle(silent);
    expect(it.status()).toBe('Unknown');
  });

  test("an Unknown that is there already keeps its writer's words", () => {
    const it = scene();
    it.stockWrites('Unknown');
    it.settle(standingWith({ verdict: 'silent' }));
    expect(it.platform.conditionOf(it.object)?.reason).toBe('Stock');
  });

  test.each([
    [false, 'Unknown'],
    [true, 'True'],
  ])(
    'with the mirror %s, a NATS-only cluster that the controller keeps calling Unknown ends %s',
    (mirrorLeases, end) => {
      const it = scene({ mirrorLeases });
      it.stockWrites('Unknown');
      it.settle(standingWith({}));
      expect(it.status()).toBe('True');
      it.stockWrites('Unknown');
      it.settle(standingWith({}));
      expect(it.status()).toBe(end);
    },
  );

  test("rollcall's own Unknown is taken back, even if the standing that caused it was never stored", () => {
    const it = scene();
    const ready = standingWith({});
    it.settle(ready);
    it.object = merged(it.object, it.platform.conditionWrite!(it.object, standingWith({ verdict: 'silent' }))!.patch);
    expect(it.status()).toBe('Unknown');
    it.settle(ready);
    expect(it.status()).toBe('True');
  });

  test('a standing that cannot be read is written again', () => {
    const it = scene();
    it.object.metadata.annotations['rollcall.dev/standing'] = '{"version":';
    expect(it.platform.standingOf(it.object)).toBeUndefined();
    it.settle(standingWith({}));
    expect(it.platform.standingOf(it.object)).toEqual(standingWith({}));
  });

  test('it adds no finalizer', () => {
    const it = scene();
    it.settle(standingWith({}));
    expect(it.object.metadata.finalizers).toBeUndefined();
  });

  test('observe is the default and needs only to read; only the mirror writes Leases', () => {
    const verbs = (mode, settings, only?: string) =>
      new Set(
        hubRights(readingOn(name, settings).platform, mode)
          .filter(({ resource }) => resource === (only ?? resource))
          .flatMap((right) => right.verbs),
      );
    const reading = new Set(['get', 'list', 'watch']);
    expect(readingOn(name).defaults.mode).toBe('observe');
    expect(verbs('observe', { mirrorLeases: true, manageLifecycle: true })).toEqual(reading);
    expect(verbs('enforce', {}, 'leases')).toEqual(reading);
    expect(verbs('mark', { mirrorLeases: true }, 'leases')).toContain('create');
  });
});
