import type { Agent } from './agent.js';
import { fleetFaults, type Script, spell } from './fleet-faults.js';
import { type HubFault, hubFaults } from './hub-faults.js';
import { giveWord } from './operators.js';
import type { Random } from './random.js';
import { drawDelayMs, drawPace } from './setup.js';
import type { World } from './world.js';

export const faultNames = [...Object.keys(hubFaults), ...Object.keys(fleetFaults)];

/** A few minutes in which things go wrong with clusters and with the hub, and operators step in. All of it ends. */
export class Incident implements Script {
  /** When the last of it is over. */
  endMs: number;
  readonly spanMs: number;

  /** `withFault` names a fault that it has whatever is drawn. */
  constructor(
    readonly world: World,
    readonly random: Random,
    withFault = '',
  ) {
    const { agents, setup, time, clusters } = world;
    const { gracePeriodMs, evictionDelayMs } = setup.defaults;
    this.endMs = time.nowMs;
    this.spanMs = 2 * gracePeriodMs + Number(evictionDelayMs);

    const ofHub = Array.from({ length: random.pick([0, 0, 1, 1, 2, 3, 5]) }, () => random.pick(Object.keys(hubFaults)));
    if (withFault in hubFaults) ofHub.push(withFault);
    for (const fault of ofHub) this.hubFault(fault);
    const drawn = random.chance(0.55) ? random.pick(Object.keys(fleetFaults)) : '';
    const ofFleet = withFault in fleetFaults ? withFault : drawn;
    fleetFaults[ofFleet]?.(this);

    for (const agent of agents) {
      // The object and the workflow rebuild each other, so one of the two must be left.
      if (random.chance(0.25)) this.mishap(agent, ofHub.length === 0 && ofFleet !== 'objects are restored');
      else if (random.chance(0.1)) this.changePace(agent);
      if (random.chance(0.1)) {
        const skewMs = random.pick([1, -1]) * random.scale(1_000, 86_400_000);
        this.at(this.someTime(), 0, `${agent.name}'s clock jumps`, () => (agent.skewMs = skewMs));
      }
    }
    if (random.chance(0.15)) {
      const forMs = this.someLength();
      this.at(this.someTime(), forMs, 'evictions are paused', () => clusters.pause(forMs));
    }
  }

  someTime(): number {
    return this.random.between(0, this.spanMs);
  }

  someLength(): number {
    const { random, spanMs } = this;
    return random.chance(0.4) ? random.scale(1_000, spanMs) : spanMs + random.scale(10_000, 240_000);
  }

  at(afterMs: number, forMs: number, what: string, begin: () => void): void {
    const { world } = this;
    this.endMs = Math.max(this.endMs, world.time.nowMs + afterMs + forMs);
    world.time.after(afterMs, () => {
      world.note(() => `FAULT ${what}, for ${Math.round(forMs)} ms`);
      world.counts.faults += 1;
      begin();
    });
  }

  private hubFault(what: string): void {
    const { world } = this;
    const begin = hubFaults[what] as HubFault;
    const random = this.random.fork();
    const forMs = random.scale(1_000, 1.5 * this.spanMs);
    this.at(this.someTime(), forMs, what, () => world.truth.trouble(begin(world, forMs, random) ?? forMs));
  }

  private mishap(agent: Agent, mayWipe: boolean): void {
    const { world, random } = this;
    const { clusters, truth } = world;
    const { name } = agent;
    const afterMs = this.someTime();
    const forMs = this.someLength();
    const lasting = ['dead', 'dead', 'dead', 'stopped', 'stopped', 'ill', 'full', 'mistaken', 'lost'] as const;
    const kind = random.pick([
      ...lasting,
      ...(['flapping', 'refused', 'garbled', 'foreign', 'rebound', 'recreated', 'suspended'] as const),
    ]);

    switch (kind) {
      case 'rebound':
        spell(this, agent, 'foreign', afterMs, forMs + 1);
        return this.at(afterMs + forMs, 0, `${name} is rebound`, () => {
          clusters.edit(name, { rebind: String(world.time.nowMs) });
          agent.adoptForeignId();
        });
      case 'recreated': {
        const cluster = clusters.settingsOf(name);
        if (random.chance(0.5)) spell(this, agent, 'dead', afterMs, forMs);
        this.at(afterMs, 0, `${name} is deleted`, () => clusters.remove(name));
        return this.at(afterMs + random.scale(1, 30_000), 0, `${name} is made anew`, () => clusters.create(cluster));
      }
      case 'suspended': {
        const fromMs = this.someTime();
        if (random.chance(0.7)) spell(this, agent, 'dead', afterMs, forMs);
        this.at(fromMs, 0, `${name} is not accepted`, () => clusters.edit(name, { accepted: false }));
        return this.at(fromMs + this.someLength(), 0, `${name} is accepted`, () =>
          clusters.edit(name, { accepted: true }),
        );
      }
      default:
        spell(this, agent, kind, afterMs, forMs);
    }
    // A cluster dies after its agent, or its API server comes back first.
    if (random.chance(0.4)) {
      const laterMs = random.between(0, Math.min(forMs, this.spanMs));
      spell(this, agent, kind === 'dead' ? 'stopped' : random.pick(lasting), afterMs + laterMs, forMs - laterMs);
    }

    const edit = (['hold', 'delay', 'pace', 'order'] as const).find(() => random.chance(0.22));
    if (edit === 'hold') this.hold(name);
    else if (edit === 'delay') this.changeDelay(name);
    else if (edit === 'pace') this.changePace(agent);
    else if (edit === 'order')
      this.at(afterMs + this.someTime(), 0, `an operator evicts ${name}`, () => giveWord(world, name, 'evict'));
    else if (mayWipe && random.chance(0.3)) {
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
    const releaseMs = afterMs + forMs + this.random.pick([-forMs / 2, 45_000]);
    this.endMs = Math.max(this.endMs, time.nowMs + releaseMs);
    time.after(releaseMs, () => clusters.edit(name, { hold: undefined }));
  }

  private changeDelay(name: string): void {
    const { clusters } = this.world;
    const evictionDelayMs = this.random.chance(0.2) ? 'never' : drawDelayMs(this.random);
    this.at(this.someTime(), 0, `${name}'s eviction delay changes`, () => {
      clusters.edit(name, { policy: { ...clusters.settingsOf(name).policy, evictionDelayMs } });
    });
  }

  private changePace(agent: Agent): void {
    const { clusters, time } = this.world;
    const random = this.random.fork();
    const { policy } = clusters.settingsOf(agent.name);
    this.at(this.someTime(), policy.gracePeriodMs, `${agent.name}'s pace changes`, () => {
      const pace = drawPace(random);
      clusters.edit(agent.name, { policy: { ...policy, ...pace } });
      time.after(random.scale(100, 0.9 * policy.gracePeriodMs), () => agent.learnInterval(pace.heartbeatIntervalMs));
    });
  }
}
