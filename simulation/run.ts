import { Agent } from './agent.js';
import { checkEveryMs, checkProgress } from './checks/progress.js';
import { checkDeletion, checkLook, checkWrite } from './checks/safety.js';
import { freezeInLook } from './hub-faults.js';
import { Incident } from './incident.js';
import { Random } from './random.js';
import { drawPace, drawSetup } from './setup.js';
import { Violation } from './truth.js';
import type { Counts } from './stage.js';
import { World } from './world.js';

const incidentsPerSeed = 3;
const settleWithinMs = 15 * 60_000;

export type Figures = Counts & { virtualHours: number };

export interface RunOptions {
  trace?: (line: string) => void;
  /** A fault to add to every incident. */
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

/** Runs one seed's fleet through its incidents. Rejects at the first broken promise. */
export async function runSeed(seed: number, { trace, fault }: RunOptions = {}): Promise<Figures> {
  // The faults have their own source of chance, so that a seed keeps them when the hub's code changes.
  const random = new Random(seed);
  const world = new World(drawSetup(random), random.fork(), trace);
  const { time, truth, counts, api, store, temporal, clusters, restraint } = world;
  store.onPulse = (pulse) => restraint.checkPulse(pulse);
  api.onDeleted = checkDeletion;
  api.onPatched = (resource, { metadata }) => resource === clusters.resource && checkWrite(world, metadata.name);
  temporal.onLook = (name, hub) => {
    checkLook(world, name);
    freezeInLook(world, hub);
  };
  temporal.onLooked = ({ cluster, standing }) => truth.workflowLearnt(cluster.name, standing);
  try {
    populate(world, random);
    await settle(world, 2 * checkEveryMs);
    while (counts.incidents < incidentsPerSeed) {
      counts.incidents += 1;
      truth.beginIncident();
      const { endMs } = new Incident(world, random.fork(), fault);
      while (time.nowMs <= Math.max(endMs, truth.troubleUntilMs)) await advance(world);
      await settle(world, truth.longestGraceMs() + 20_000);
      restraint.checkClosed();
    }
    truth.calmFromMs = time.nowMs + 10_000;
    while (time.nowMs < truth.calmFromMs + 60_000) await advance(world);
  } catch (error) {
    throw new SeedFailed(seed, fault, time.nowMs, error);
  }
  return { ...counts, virtualHours: time.nowMs / 3_600_000 };
}

function populate(world: World, random: Random): void {
  const { setup, truth, clusters, agents } = world;
  const witnessedShare = random.pick([0, 0, 0.6, 1]);
  for (let index = 0; index < setup.clusters; index++) {
    const name = `c${index}`;
    const policy = { ...setup.defaults, ...(random.chance(0.15) ? drawPace(random) : {}) };
    const stock = setup.platform !== 'native' && random.chance(0.75);
    if (stock) truth.stockAgents.add(name);
    if (random.chance(witnessedShare)) truth.witnessed.add(name);
    clusters.create({ name, accepted: true, deleting: false, policy, group: `r${index % setup.regions}` });
    agents.push(new Agent(world, name, stock, policy.heartbeatIntervalMs, random.pick([200, 200, 401])));
  }
}

async function advance(world: World): Promise<void> {
  await world.time.runUntil(world.time.nowMs + checkEveryMs);
  checkProgress(world);
}

/** Runs until the hub has healed and the whole fleet has been Ready for `quietMs`. */
async function settle(world: World, quietMs: number): Promise<void> {
  const { time, truth, clusters } = world;
  const giveUpMs = time.nowMs + settleWithinMs;
  const isUnwell = (name: string): boolean => {
    const { standing, label } = clusters.shown(name);
    return label !== 'ready' || standing?.verdict !== 'ready';
  };
  for (let wellFromMs = time.nowMs; time.nowMs - wellFromMs < quietMs; await advance(world)) {
    const unwell = [...truth.clusters.keys()].find(isUnwell);
    if (unwell) wellFromMs = time.nowMs;
    if (unwell && time.nowMs > giveUpMs)
      throw new Violation('no healing', unwell, `still ${clusters.shown(unwell).label}`);
  }
}
