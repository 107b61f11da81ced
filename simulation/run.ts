import { hasDrifted } from './api-server.js';
import { Incident } from './incident.js';
import { checkEveryMs, checkProgress } from './progress.js';
import { longestGraceMs, Violation } from './truth.js';
import { type newCounts, World } from './world.js';

const dayMs = 86_400_000;
const incidentsPerSeed = 5;
/** The mean quiet stretch after an incident. */
const meanQuietMs = 30 * dayMs;
const settleWithinMs = 15 * 60_000;

export type Figures = ReturnType<typeof newCounts> & { clusterDays: number; steppedClusterDays: number };

export interface RunOptions {
  trace?: (line: string) => void;
  /** A hub fault to add to every incident. */
  fault?: string;
}

export class SeedFailed extends Error {
  override name = 'SeedFailed';

  constructor(seed: number, fault: string | undefined, atMs: number, cause: unknown) {
    const why = cause instanceof Error ? cause.message : String(cause);
    const flags = `--seed ${seed}${fault ? ` --fault "${fault}"` : ''} --trace`;
    super(`Seed ${seed} failed at ${atMs / 1000} s: ${why}\nRepeat it: npm run simulate -- ${flags}`, {
      cause,
    });
  }
}

/** Runs one seed's fleet through its incidents. Throws at the first broken promise. */
export function runSeed(seed: number, { trace, fault }: RunOptions = {}): Figures {
  const world = new World(seed, trace);
  const { time, truth, random, counts, setup } = world;
  try {
    settle(world);
    while (counts.incidents < incidentsPerSeed) {
      counts.incidents += 1;
      truth.beginIncident();
      const { endMs } = new Incident(world, fault);
      while (time.nowMs <= Math.max(endMs, truth.troubleUntilMs)) advance(world);
      settle(world);
      world.skip(random.between(0, 2 * meanQuietMs));
      advance(world);
    }
  } catch (error) {
    throw new SeedFailed(seed, fault, time.nowMs, error);
  }
  return {
    ...counts,
    clusterDays: (setup.clusters * (time.nowMs + world.skippedMs)) / dayMs,
    steppedClusterDays: (setup.clusters * time.nowMs) / dayMs,
  };
}

function advance(world: World): void {
  world.time.runUntil(world.time.nowMs + checkEveryMs);
  checkProgress(world);
}

/** Steps until the hub has healed and the whole fleet has been Ready for a while, and then through a calm minute. */
function settle(world: World): void {
  const { time, truth, api } = world;
  const giveUpMs = time.nowMs + settleWithinMs;
  const quietMs = Math.max(...[...truth.clusters.values()].map(longestGraceMs)) + 30_000;
  for (let wellFromMs = time.nowMs; time.nowMs - wellFromMs < quietMs; advance(world)) {
    const unwell = [...api.objects.values()].find((object) => object.label !== 'ready' || hasDrifted(object));
    if (unwell) wellFromMs = time.nowMs;
    if (unwell && time.nowMs > giveUpMs)
      throw new Violation('no healing', unwell.cluster.name, `still ${unwell.label}`);
  }
  truth.calmFromMs = time.nowMs;
  while (time.nowMs < truth.calmFromMs + 60_000) advance(world);
}
