import type { Agent, Condition } from './agent.js';
import { type HubFault, hubFaults } from './hub-faults.js';
import { drawDelayMs, drawPace } from './setup.js';
import type { World } from './world.js';

/** A few minutes in which things go wrong with clusters and with the hub, and operators step in. All of it ends. */
export class Incident {
  /** When the last of it is over. */
  endMs: number;
  private readonly spanMs: number;

  /** `withFault` names a hub fault that it has whatever is drawn. */
  constructor(
    private readonly world: World,
    withFault?: string,
  ) {
    const { random, agents, setup, time, clusters } = world;
    const { gracePeriodMs, evictionDelayMs } = setup.defaults;
    this.endMs = time.nowMs;
    this.spanMs = 2 * gracePeriodMs + Number(evictionDelayMs);

    const hubFaultCount = random.pick([0, 0, 1, 1, 2, 3, 5]);
    for (let count = 0; count < hubFaultCount; count++) this.hubFault(random.pick(Object.keys(hubFaults)));
    if (withFault) this.hubFault(withFault);

    const spread = random.pick(['few', 'few', 'few', 'region', 'most'] as const);
    const region = `r${random.between(0, setup.regions - 1)}`;
    const outage = { afterMs: this.someTime(), forMs: this.someLength() };
    for (const agent of agents) {
      const cutOff = spread === 'most' ? random.chance(0.8) : spread === 'region' && this.groupOf(agent) === region;
      if (cutOff) {
        const forMs = outage.forMs + random.scale(100, 60_000);
        this.at(outage.afterMs, forMs, `${agent.name} is cut off`, () => agent.cutOff.begin(forMs));
      }
      if (random.chance(0.25)) this.mishap(agent, hubFaultCount === 0 && !withFault);
      else if (random.chance(0.1)) this.changePace(agent);
      if (random.chance(0.1))
        this.at(this.someTime(), 0, `${agent.name}'s clock jumps`, () => {
          agent.skewMs = random.pick([1, -1]) * random.scale(1_000, 86_400_000);
        });
    }
    if (random.chance(0.15)) {
      const forMs = this.someLength();
      this.at(this.someTime(), forMs, 'evictions are paused', () => clusters.pause(forMs));
    }
  }

  private groupOf({ name }: Agent): string | undefined {
    return this.world.clusters.settingsOf(name).group;
  }

  private someTime(): number {
    return this.world.random.between(0, this.spanMs);
  }

  private someLength(): number {
    const { random } = this.world;
    return random.chance(0.5) ? random.scale(1_000, this.spanMs) : this.spanMs + random.scale(10_000, 400_000);
  }

  private at(afterMs: number, forMs: number, what: string, begin: () => void): void {
    const { world } = this;
    this.endMs = Math.max(this.endMs, world.time.nowMs + afterMs + forMs);
    world.time.after(afterMs, () => {
      world.note(() => `FAULT ${what}, for ${forMs} ms`);
      world.counts.faults += 1;
      begin();
    });
  }

  private hubFault(what: string): void {
    const { world } = this;
    const begin = hubFaults[what] as HubFault;
    const forMs = world.random.scale(1_000, 1.5 * this.spanMs);
    this.at(this.someTime(), forMs, what, () => world.truth.trouble(begin(world, forMs) ?? forMs));
  }

  private mishap(agent: Agent, hubIsSound: boolean): void {
    const { random, clusters, truth } = this.world;
    const { name } = agent;
    const afterMs = this.someTime();
    const forMs = this.someLength();
    const spell = (condition: Condition): void => {
      this.at(afterMs, forMs, `${name} is ${condition}`, () => (agent.condition = condition));
      this.world.time.after(afterMs + forMs, () => (agent.condition = 'well'));
    };
    const kind = random.pick([
      ...(['dead', 'dead', 'dead', 'dead', 'ill', 'ill', 'flapping', 'garbled', 'foreign'] as const),
      ...(['rebound', 'recreated', 'suspended'] as const),
    ]);

    switch (kind) {
      case 'rebound':
        this.at(afterMs, forMs, `${name} is rebuilt with a new id`, () => (agent.condition = 'foreign'));
        return this.at(afterMs + forMs, 0, `${name} is rebound`, () => {
          clusters.edit(name, { rebind: String(this.world.time.nowMs) });
          agent.adoptForeignId();
        });
      case 'recreated': {
        const cluster = clusters.settingsOf(name);
        if (random.chance(0.5)) spell('dead');
        this.at(afterMs, 0, `${name} is deleted`, () => clusters.remove(name));
        return this.at(afterMs + random.scale(1, 30_000), 0, `${name} is made anew`, () => clusters.create(cluster));
      }
      case 'suspended': {
        const fromMs = this.someTime();
        if (random.chance(0.7)) spell('dead');
        this.at(fromMs, 0, `${name} is not accepted`, () => clusters.edit(name, { accepted: false }));
        return this.at(fromMs + this.someLength(), 0, `${name} is accepted`, () =>
          clusters.edit(name, { accepted: true }),
        );
      }
      default:
        spell(kind);
    }

    const edit = (['hold', 'delay', 'pace'] as const).find(() => random.chance(0.25));
    if (edit === 'hold') this.hold(name);
    else if (edit === 'delay') this.changeDelay(name);
    else if (edit === 'pace') this.changePace(agent);
    // The object and the workflow rebuild each other, so one of the two must be left.
    else if (hubIsSound && random.chance(0.3)) {
      const part = random.pick(['standing', 'label'] as const);
      this.at(this.someTime(), 0, `${name}'s ${part} is wiped`, () => {
        clusters.wipe(name, part);
        truth.trouble(0);
      });
    }
  }

  private hold(name: string): void {
    const { clusters, store, time } = this.world;
    const afterMs = this.someTime();
    const forMs = this.someLength();
    this.at(afterMs, forMs, `${name} is held`, () => clusters.edit(name, { hold: { untilMs: store.nowMs + forMs } }));
    const releaseMs = afterMs + forMs + this.world.random.pick([-forMs / 2, 120_000]);
    this.endMs = Math.max(this.endMs, time.nowMs + releaseMs);
    time.after(releaseMs, () => clusters.edit(name, { hold: undefined }));
  }

  private changeDelay(name: string): void {
    const { clusters, random } = this.world;
    this.at(this.someTime(), 0, `${name}'s eviction delay changes`, () => {
      const evictionDelayMs = random.chance(0.2) ? 'never' : drawDelayMs(random);
      clusters.edit(name, { policy: { ...clusters.settingsOf(name).policy, evictionDelayMs } });
    });
  }

  private changePace(agent: Agent): void {
    const { clusters, random, time } = this.world;
    const { policy } = clusters.settingsOf(agent.name);
    this.at(this.someTime(), policy.gracePeriodMs, `${agent.name}'s pace changes`, () => {
      const pace = drawPace(random);
      clusters.edit(agent.name, { policy: { ...policy, ...pace } });
      time.after(random.scale(100, 0.9 * policy.gracePeriodMs), () => agent.learnInterval(pace.heartbeatIntervalMs));
    });
  }
}
