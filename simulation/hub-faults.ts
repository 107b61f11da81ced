import type { World } from './world.js';

/** Each begins now and is over within `forMs`, or says for how long it troubles the hub. */
export type HubFault = (world: World, forMs: number) => number | void;

const dayMs = 86_400_000;

function jumpStore({ store, truth, time }: World, byMs: number): void {
  store.offsetMs += byMs;
  truth.storeJumps.push({ atMs: time.nowMs, byMs });
}

export const hubFaults: Record<string, HubFault> = {
  'NATS is down'({ store, truth, agents, random, time }, forMs) {
    store.down.begin(forMs);
    truth.outages.push({ fromMs: store.down.fromMs, untilMs: store.down.untilMs });
    for (const agent of agents) agent.cutOff.begin(store.down.untilMs - time.nowMs + random.scale(100, 10_000));
  },
  'the stream is lost': ({ store }) => (store.lose(), 3_000),
  'the API server is down': ({ api }, forMs) => api.down.begin(forMs),
  'writes fail': ({ api }, forMs) => api.flaky.begin(forMs),
  'Temporal is down': ({ temporal }, forMs) => temporal.down.begin(forMs),
  "Temporal's database is lost": ({ temporal }) => (temporal.loseDatabase(), 0),
  'a workflow is lost': ({ temporal, agents, random }) => (temporal.lose(random.pick(agents).name), 0),
  'messages are unruly': ({ unruly }, forMs) => unruly.begin(forMs),
  'a replica is killed': ({ replicas, random }, forMs) => random.pick(replicas).kill(forMs),
  'every replica is killed': ({ replicas }, forMs) => replicas.forEach((replica) => replica.kill(forMs)),
  'a replica freezes': ({ replicas, random }, forMs) => random.pick(replicas).freeze(forMs),
  'a follower stalls': ({ replicas, random }, forMs) => random.pick(replicas).followerStalled.begin(forMs),
  'a replica loses Temporal': ({ replicas, random }, forMs) => random.pick(replicas).cutFromTemporal.begin(forMs),

  "the store's clock jumps"(world, forMs) {
    const { random, time, truth } = world;
    if (truth.storeJumps.length > 0) return 0;
    const byMs = random.pick([1, -1]) * random.scale(500, dayMs);
    world.note(() => `by ${byMs} ms`);
    jumpStore(world, byMs);
    if (random.chance(0.7)) return 0;
    // Someone notices, and sets it right.
    time.after(forMs + 30_000, () => jumpStore(world, -byMs));
    return forMs + 30_000;
  },
  "Temporal's clock jumps"({ temporal, random, truth, time }) {
    const byMs = random.chance(0.5) ? random.scale(500, dayMs) : -random.scale(500, 300_000);
    temporal.jump(byMs);
    truth.temporalJumped = true;
    // Workflow time stands still until the clock has caught up, also after two steps.
    return byMs < 0 ? Math.max(0, truth.troubleUntilMs - time.nowMs) - byMs : 0;
  },
};
