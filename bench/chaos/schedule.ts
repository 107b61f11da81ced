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

/** Faults after which the hub must prove that it has healed, with no replica restarted. */
export const upsets = ['old-stream', 'old-database', 'bad-signals', 'isolated-node', 'flood'] as const;
export type Upset = (typeof upsets)[number];

export const loneMishaps = [
  'cluster dies',
  'API server falls ill',
  'agents die',
  'agents die, then their cluster',
  'cluster dies, and returns before its agents',
  'token expires',
  'one replica dies',
  'one replica loses its API server',
  'objects in trouble are restored',
] as const;

export const massMishaps = [
  'balancer fails',
  'bad release rolls out',
  'region dies',
  'tokens expire, and are renewed one by one',
  'agents stop, and return one by one',
  'all objects are restored',
] as const;

/** What befalls member clusters or their objects. One without `forMs` is never mended. */
export interface Mishap {
  kind: (typeof loneMishaps)[number] | (typeof massMishaps)[number];
  /** Chooses whom it hits. */
  pick: number;
  afterMs: number;
  forMs?: number;
}

/** Faults that overlap, a calm, and then perhaps an upset. */
export interface Round {
  faults: Fault[];
  calmMs: number;
  upset?: Upset;
}

/**
 * Lone mishaps and then a common one, while the hub's side goes through its rounds. All are mended before the next
 * episode, or the first incident would never close, and no later eviction would be the hub's own decision.
 */
export interface Episode {
  rounds: Round[];
  mishaps: Mishap[];
  /** The operator then approves a third of each open incident. */
  approvalAfterMs: number;
}

/** Park and Miller's generator: enough for a schedule, and the same on every machine. */
export function seeded(seed: number): (below: number) => number {
  let state = (Math.abs(seed) % 2_147_483_646) + 1;
  const next = (below: number): number =>
    Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * below);
  next(1);
  return next;
}

const inAnEpisode = { rounds: 3, loneMishaps: 25 };

export interface Choice {
  upsets: readonly Upset[];
  /** The hub's side suffers nothing else, and each episode has each of them. */
  alone?: boolean;
}

/** Faults of the hub's side and mishaps of the members' both count, each once, however many clusters it hits. */
export function schedule(seed: number, faultCount: number, choice: Choice = { upsets }): Episode[] {
  const random = seeded(seed);
  const draw = <T>(from: T[]): T => from.splice(random(from.length), 1)[0] as T;
  /** Every kind comes once before any comes again. */
  function deck<T>(kinds: readonly T[]): () => T {
    let left: T[] = [];
    return () => draw(left.length > 0 ? left : (left = [...kinds]));
  }
  const [nextLone, nextMass, nextUpset] = [deck(loneMishaps), deck(massMishaps), deck(choice.upsets)];
  let roundsSoFar = 0;

  function round(): Round {
    if (choice.alone) return { faults: [], calmMs: 30_000, upset: nextUpset() };
    const free = [...targets];
    const faults = Array.from({ length: 1 + random(3) }, (): Fault => {
      const target = draw(free);
      const kinds: FaultKind[] = target === 'etcd' ? ['kill', 'freeze'] : ['kill', 'freeze', 'cut', 'stall'];
      // Blips too short to be a deaf spell, outages below G, and outages beyond it.
      const forMs = draw([300 + random(2_000), 3_000 + random(9_000), 15_000 + random(12_000)]);
      return { target, kind: draw(kinds), afterMs: random(3_000), forMs };
    });
    return { faults, calmMs: 5_000 + random(20_000), upset: roundsSoFar++ % 2 === 0 ? nextUpset() : undefined };
  }
  function loneMishap(): Mishap {
    const kind = nextLone();
    const forGood = kind === 'cluster dies' && random(3) === 0;
    return { kind, pick: random(1e6), afterMs: random(50_000), forMs: forGood ? undefined : 5_000 + random(70_000) };
  }

  const episodes: Episode[] = [];
  for (let left = faultCount; left > 0;) {
    const rounds = Array.from({ length: choice.alone ? choice.upsets.length : inAnEpisode.rounds }, round);
    const mass = { kind: nextMass(), pick: random(1e6), afterMs: 60_000 + random(15_000), forMs: 55_000 };
    const mishaps = [...Array.from({ length: inAnEpisode.loneMishaps }, loneMishap), mass];
    episodes.push({ rounds, mishaps, approvalAfterMs: mass.afterMs + 25_000 + random(10_000) });
    left -= rounds.flatMap(({ faults }) => faults).length + rounds.filter(({ upset }) => upset).length + mishaps.length;
  }
  return episodes;
}
