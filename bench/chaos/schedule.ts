export const targets = ['nats', 'temporal', 'apiserver', 'etcd', 'hub-0', 'hub-1'] as const;
export type Target = (typeof targets)[number];

/** `cut` resets connections and refuses new ones. `stall` holds their traffic, and delivers it late. */
export type FaultKind = 'kill' | 'freeze' | 'cut' | 'stall';

export interface Fault {
  target: Target;
  kind: FaultKind;
  afterMs: number;
  forMs: number;
}

/** What befalls a member cluster. One without `forMs` never comes back. */
export interface Mishap {
  cluster: number;
  kind: 'dead' | 'ill';
  afterMs: number;
  forMs?: number;
}

/** Faults that overlap, and then a calm. */
export interface Round {
  faults: Fault[];
  mishaps: Mishap[];
  calmMs: number;
}

/** Park and Miller's generator: enough for a schedule, and the same on every machine. */
export function seeded(seed: number): (below: number) => number {
  let state = (Math.abs(seed) % 2_147_483_646) + 1;
  const next = (below: number): number =>
    Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * below);
  next(1);
  return next;
}

export function schedule(seed: number, faultCount: number, clusters: number): Round[] {
  const random = seeded(seed);
  const draw = <T>(from: T[]): T[] => from.splice(random(from.length), 1);
  // Each cluster has one mishap at most, and half of the fleet has none.
  const everyone = Array.from({ length: clusters }, (_, index) => index);
  const unlucky = Array.from({ length: clusters / 2 }).flatMap(() => draw(everyone));

  const rounds: Round[] = [];
  for (let left = faultCount; left > 0;) {
    const free = [...targets];
    const faults = Array.from({ length: 1 + random(3) })
      .flatMap(() => draw(free))
      .map((target) => {
        const kinds: FaultKind[] = target === 'etcd' ? ['kill', 'freeze'] : ['kill', 'freeze', 'cut', 'stall'];
        // Blips too short to be a deaf spell, outages near G, and outages beyond G + E.
        const forMs = [300 + random(2_000), 3_000 + random(7_000), 10_000 + random(10_000)][random(3)] as number;
        return { target, kind: draw(kinds)[0] as FaultKind, afterMs: random(3_000), forMs };
      });
    const mishaps = unlucky.splice(0, Math.ceil((unlucky.length * faults.length) / left)).map((cluster): Mishap => ({
      cluster,
      kind: random(5) === 0 ? 'ill' : 'dead',
      afterMs: random(12_000),
      forMs: random(2) === 0 ? undefined : 2_000 + random(40_000),
    }));
    rounds.push({ faults, mishaps, calmMs: 1_000 + random(12_000) });
    left -= faults.length;
  }
  return rounds;
}
