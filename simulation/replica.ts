import { nextBrakes } from '../domain/eviction/brake.js';
import { evictionClaims } from '../domain/eviction/permits.js';
import { asPrevious, maxGapMs } from '../domain/liveness/hearing.js';
import { limits } from '../domain/protocol/limits.js';
import { Members } from '../domain/relay/fleet.js';
import type { Moment } from '../domain/relay/member.js';
import { type Pulse, shouldPulse, type StoredPulse } from '../domain/relay/pulse.js';
import { type Outgoing, Relay } from '../domain/relay/relay.js';
import { hasDrifted } from './api-server.js';
import type { StoredBeat } from './store.js';
import { Spell } from './time.js';
import type { World } from './world.js';

/** For this long a replica that has stopped reading the store still trusts what it has. */
const behindAfterMs = 1_500;

/** A model of one hub process, as workers/ wires it, around the real members, relay, pulse and brake. */
export class Replica {
  /** Killed or frozen. */
  readonly stopped: Spell;
  readonly followerStalled: Spell;
  readonly cutFromTemporal: Spell;
  members = new Members();
  /** Rises with each kill or freeze, which the work under way does not survive. */
  life = 0;
  private restarts = 0;
  private listed = false;
  private following = false;
  private caughtUpAtMs = -Infinity;
  private offsetMs = 0;
  private pulse?: StoredPulse;
  private relay?: Relay;
  private inFlight = 0;
  private wokenAtMs = -Infinity;

  constructor(
    private readonly world: World,
    private readonly name: string,
  ) {
    this.stopped = new Spell(world.time);
    this.followerStalled = new Spell(world.time);
    this.cutFromTemporal = new Spell(world.time);
    const loop = (): void => {
      this.tick();
      world.time.after(world.random.between(1_000, 1_100), loop);
    };
    world.time.after(world.random.between(0, 1_000), loop);
  }

  get takesTasks(): boolean {
    return !this.stopped.on && !this.cutFromTemporal.on && (this.listed || this.members.size > 0);
  }

  private get id(): string {
    return `${this.name}-${this.restarts}`;
  }

  private get clockMs(): number {
    return this.world.time.nowMs + this.world.skippedMs;
  }

  freeze(forMs: number): void {
    this.stopped.begin(forMs);
    this.life += 1;
    this.listed = this.following = false;
  }

  kill(forMs: number): void {
    this.freeze(forMs);
    this.restarts += 1;
    this.members = new Members();
    this.relay = this.pulse = undefined;
    this.caughtUpAtMs = -Infinity;
  }

  loseStream(): void {
    this.following = false;
  }

  /** Undefined while this replica is behind the store. */
  moment(): Moment | undefined {
    const { time, api } = this.world;
    if (this.stopped.on || time.nowMs - this.caughtUpAtMs >= behindAfterMs) return undefined;
    return { nowMs: time.nowMs + this.offsetMs, pulse: this.pulse, paused: api.paused.on || api.down.on };
  }

  onBeat(name: string, { report, position }: StoredBeat): void {
    const member = this.reads() && this.members.get(name);
    if (!member || !this.members.hear(member, 'nats', report, position)) return;
    this.feed((relay, moment) => relay.onBeat(member, moment, this.clockMs));
  }

  onPulse(pulse: StoredPulse): void {
    if (this.reads()) this.pulse = pulse;
  }

  onObject(name: string): void {
    this.world.time.after(this.world.latencyMs(), () => this.listed && this.readObject(name));
  }

  skip(ms: number): void {
    this.offsetMs += ms;
    this.pulse = this.world.store.pulse;
    for (const member of this.members.values()) {
      if (member.beat) member.beat = member.sources.nats = { ...member.beat, atMs: member.beat.atMs + ms };
    }
  }

  /** Whether the follower gets what is stored now. Each message sets its idea of store time. */
  private reads(): boolean {
    this.following &&= !this.followerStalled.on && !this.world.store.down.on;
    if (this.following) this.offsetMs = this.world.store.offsetMs;
    return this.following;
  }

  private readObject(name: string): void {
    const object = this.world.api.objects.get(name);
    if (object) {
      const member = this.members.upsert(object.cluster, object.standing, hasDrifted(object), this.moment()?.nowMs);
      this.feed((relay, moment) => relay.onObject(member, moment, this.clockMs));
    } else if (this.members.get(name)) {
      this.members.remove(name);
      this.feed((relay) => relay.onRemoved(name));
    }
  }

  private tick(): void {
    if (this.stopped.on) return;
    this.catchUp();
    const before = this.moment();
    if (!before) return;
    this.writePulse(before);

    this.members.noteFirstSight(before.nowMs);
    const active = this.pulse?.holder === this.id;
    this.relay = active
      ? (this.relay ?? new Relay(this.members, { ...this.world.setup, mayLookLocally: () => true }))
      : undefined;
    this.feed((relay, moment) => {
      relay.scan(moment, this.clockMs);
      this.wakeFleet(moment);
    });
  }

  private catchUp(): void {
    const { api, store, time, agents } = this.world;
    if (api.down.on) this.listed = false;
    else if (!this.listed) {
      this.listed = true;
      for (const { name } of agents) this.readObject(name);
    }
    if (this.members.size > 0 && !this.reads() && !store.down.on && !this.followerStalled.on) {
      store.ensure();
      this.following = true;
      this.caughtUpAtMs = -Infinity;
      this.pulse = store.pulse;
      for (const [name, beat] of store.beats) this.onBeat(name, beat);
    }
    if (this.reads()) this.caughtUpAtMs = time.nowMs;
  }

  private writePulse(moment: Moment): void {
    const { store, time, temporal, setup } = this.world;
    const able = this.listed && !temporal.down.on && !this.cutFromTemporal.on;
    if (!shouldPulse(moment.pulse, this.id, able, moment.nowMs)) return;
    const pulse: Pulse = {
      version: 1,
      holder: this.id,
      epoch: store.epoch ?? 0,
      previous: asPrevious(moment.pulse),
      maxGapMs: maxGapMs(this.members.shortestGraceMs() ?? Infinity),
      tenure: able ? 'held' : 'ailing',
      brakes: nextBrakes(this.members.values(), moment, setup.brakeThreshold),
    };
    // One that is sent as the server goes away lies in a buffer until it is back.
    time.when(
      () => !store.down.on,
      () => store.putPulse(pulse, moment.pulse?.seq ?? 0),
    );
  }

  private wakeFleet(moment: Moment): void {
    const { temporal } = this.world;
    if (evictionClaims(this.members.due(), moment).length === 0) this.wokenAtMs = -Infinity;
    else if (this.clockMs - this.wokenAtMs >= 15_000 && !temporal.down.on && !this.cutFromTemporal.on) {
      this.wokenAtMs = this.clockMs;
      temporal.wakeFleet();
    }
  }

  private feed(work: (relay: Relay, moment: Moment) => void): void {
    const { relay } = this;
    if (!relay) return;
    const current = this.moment();
    work(relay, current ?? { nowMs: this.caughtUpAtMs + this.offsetMs, paused: true });
    while (current && this.inFlight < limits.signalsInFlight) {
      const outgoing = relay.take(current, this.clockMs);
      if (!outgoing) break;
      this.deliver(relay, outgoing);
    }
  }

  private deliver(relay: Relay, outgoing: Outgoing): void {
    const { temporal, time } = this.world;
    const delivered = !this.cutFromTemporal.on && temporal.send(outgoing);
    this.inFlight += 1;
    time.after(delivered ? this.world.latencyMs() : 5_000, () =>
      time.when(
        () => !this.stopped.on,
        () => {
          this.inFlight -= 1;
          if (relay === this.relay) this.feed((_, moment) => relay.done(outgoing, delivered, moment, this.clockMs));
        },
      ),
    );
  }
}
