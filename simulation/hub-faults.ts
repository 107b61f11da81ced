import type { Random } from './random.js';
import type { Worker } from './servers/temporal.js';
import type { World } from './world.js';

/** Each begins now and is over within `forMs`, or says for how long it troubles the hub. */
export type HubFault = (world: World, forMs: number, random: Random) => number | void;

const dayMs = 86_400_000;
/** By then a replica has found out that a watch is stale, and has listed again. */
const staleWatchMs = 36_000;

function jumpStore({ store, truth, time }: World, byMs: number): void {
  store.offsetMs += byMs;
  truth.storeJumps.push({ atMs: time.nowMs, byMs });
}

/** A freeze at a random time would hardly ever fall within a look. */
export function freezeInLook({ looksFreeze, random, time, truth }: World, { process }: Worker): void {
  if (!looksFreeze.on || random.chance(0.7)) return;
  time.after(random.between(0, 300), () => {
    const forMs = random.scale(1_000, 60_000);
    process.freeze(forMs);
    truth.trouble(forMs);
  });
}

/** Agents come back within a moment of the end of their grace period, just as their workflows look. */
function raceLooks({ agents, truth, temporal, time }: World, _forMs: number, random: Random): number {
  for (const agent of agents) {
    const record = truth.clusters.get(agent.name);
    const last = record?.beats.at(-1);
    if (!last || !record || random.chance(0.5)) continue;
    const backInMs = last.atMs + record.cluster.policy.gracePeriodMs - time.nowMs + random.between(-80, 20);
    agent.sleep(backInMs);
    const review = { version: 1, why: 'changed' };
    time.after(backInMs - random.between(50, 200), () => temporal.signal(agent.name, 'roster', review, false));
  }
  return 0;
}

function stallWatches({ api, truth, time }: World, { process }: Worker): number {
  for (const watch of api.watches) if (watch.process === process) watch.stall();
  truth.staleViewUntilMs = Math.max(truth.staleViewUntilMs, time.nowMs + staleWatchMs);
  return staleWatchMs;
}

/** An agent comes back just in time, and no watch tells of it. */
function raceWatches(world: World, _forMs: number, random: Random): number {
  const { agents, hubs, truth, time } = world;
  const agent = random.pick(agents);
  const record = truth.clusters.get(agent.name);
  const last = record?.beats.at(-1);
  if (!last || !record) return 0;
  const backInMs = Math.max(0, last.atMs + record.cluster.policy.gracePeriodMs - time.nowMs - 500);
  agent.sleep(backInMs);
  time.after(backInMs - 500, () => hubs.forEach((hub) => stallWatches(world, hub)));
  return backInMs + staleWatchMs;
}

export const hubFaults: Record<string, HubFault> = {
  'NATS is down'({ store, truth, agents, time }, forMs, random) {
    store.stop(forMs);
    truth.outages.push({ fromMs: store.down.fromMs, untilMs: store.down.untilMs });
    for (const agent of agents)
      if (!agent.stock) agent.cutOff.begin(store.down.untilMs - time.nowMs + random.scale(100, 10_000));
  },
  'the stream is lost': ({ store }) => (store.lose(), 3_000),
  'the API server is down'({ api, truth, agents, time }, forMs, random) {
    api.stop(forMs);
    truth.staleViewUntilMs = Math.max(truth.staleViewUntilMs, api.down.untilMs + staleWatchMs);
    truth.apiOutages.push({ fromMs: api.down.fromMs, untilMs: api.down.untilMs });
    for (const agent of agents)
      if (agent.stock) agent.cutOff.begin(api.down.untilMs - time.nowMs + random.scale(100, 10_000));
  },
  "a replica's watches stall": (world, _forMs, random) => stallWatches(world, random.pick(world.hubs)),
  'writes fail': ({ api }, forMs) => api.flaky.begin(forMs),
  'Temporal is down': ({ temporal }, forMs) => temporal.down.begin(forMs),
  "Temporal's database is lost": ({ temporal }) => (temporal.loseDatabase(), 0),
  'a workflow is lost': ({ temporal, agents }, _forMs, random) => (temporal.lose(random.pick(agents).name), 0),
  'messages are unruly': ({ unruly }, forMs) => unruly.begin(forMs),
  'a replica is killed': ({ hubs }, forMs, random) => random.pick(hubs).kill(forMs),
  'every replica is killed': ({ hubs }, forMs) => hubs.forEach((hub) => hub.kill(forMs)),
  'a replica freezes': ({ hubs }, forMs, random) => random.pick(hubs).process.freeze(forMs),
  'replicas freeze in their looks': ({ looksFreeze }, forMs) => looksFreeze.begin(forMs),
  'beats race looks': raceLooks,
  'a renewal races the watches': raceWatches,
  'a follower stalls': ({ hubs }, forMs, random) => random.pick(hubs).followerStalled.begin(forMs),
  'a replica loses Temporal': ({ hubs }, forMs, random) => random.pick(hubs).cutFromTemporal.begin(forMs),

  "the store's clock jumps"(world, forMs, random) {
    const { time, truth } = world;
    if (truth.storeJumps.length > 0) return 0;
    const byMs = random.pick([1, -1]) * random.scale(500, dayMs);
    world.note(() => `by ${byMs} ms`);
    jumpStore(world, byMs);
    if (random.chance(0.7)) return 0;
    // Someone notices, and sets it right.
    time.after(forMs + 30_000, () => jumpStore(world, -byMs));
    return forMs + 30_000;
  },
  "Temporal's clock jumps"({ temporal, truth, time }, _forMs, random) {
    const byMs = random.chance(0.5) ? random.scale(500, dayMs) : -random.scale(500, 300_000);
    temporal.jump(byMs);
    truth.temporalJumped = true;
    // Workflow time stands still until the clock has caught up, also after two steps.
    return byMs < 0 ? Math.max(0, truth.troubleUntilMs - time.nowMs) - byMs : 0;
  },
};
