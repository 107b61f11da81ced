import { nextBrakes } from '../../domain/eviction/brake.js';
import { evictionClaims, type Granted, tick } from '../../domain/eviction/permits.js';
import type { Report } from '../../domain/liveness/beat.js';
import { asPrevious, maxGapMs } from '../../domain/liveness/hearing.js';
import { decide, isVouchedAfterLook } from '../../domain/liveness/look.js';
import { next } from '../../domain/liveness/next.js';
import type { Cluster, Policy } from '../../domain/liveness/policy.js';
import { stateOf } from '../../domain/liveness/standing.js';
import type { Purpose } from '../../domain/protocol/looks.js';
import type { ClusterSignal } from '../../domain/protocol/signals.js';
import { type ClusterState, newClusterState } from '../../domain/protocol/state.js';
import { Members } from '../../domain/relay/fleet.js';
import { evidenceOf, type Member, type Moment } from '../../domain/relay/member.js';
import type { StoredPulse } from '../../domain/relay/pulse.js';
import { Relay } from '../../domain/relay/relay.js';
import { lookRequest, nextLook, takeIn } from '../../workflows/cluster/timekeeping.js';
import { clusterOf, epoch, startMs } from './fixtures.js';

/**
 * A hub with no delays and no faults, stepped a second at a time: real members, pulse, relay, actor and governor.
 * Times are whole seconds from the start. Unless a test says otherwise, G is 40 s and E is 300 s.
 */
export class Timeline {
  second = 0;
  deaf = false;
  paused = false;
  evictionsPerMinute = 6;
  storeAheadMs = 0;
  workflowAheadMs = 0;
  looks = 0;
  writes = 0;
  readonly members = new Members();
  readonly actors = new Map<string, ClusterState>();
  private readonly told = new Map<string, string[]>();
  private readonly agents = new Map<string, { report: () => Report; everySeconds: number; nextSecond: number }>();
  private relay = this.newRelay();
  private pulse?: StoredPulse;
  private seq = 0;
  private epoch = epoch;
  private granted: Granted = {};
  private nextTickSecond = 0;

  constructor(
    policy: Partial<Policy> = {},
    readonly names = ['a'],
    private readonly brakeThreshold: number | 'off' = 0.55,
  ) {
    for (const name of names) this.members.upsert(clusterOf(policy, { name }), undefined, false, this.nowMs);
  }

  get nowMs() {
    return startMs + this.second * 1000 + this.storeAheadMs;
  }

  get moment(): Moment {
    return { nowMs: this.nowMs, pulse: this.pulse, paused: this.paused };
  }

  /** These agents beat from this second on. */
  beat(report: Partial<Report> | (() => Partial<Report>) = {}, names = this.names, everySeconds = 10) {
    const next = () => ({ healthy: true, ...(typeof report === 'function' ? report() : report) });
    for (const name of names) this.agents.set(name, { report: next, everySeconds, nextSecond: this.second });
    return this;
  }

  /** These agents send one last beat in this second. */
  die(names = this.names) {
    for (const name of names)
      Object.assign(this.agents.get(name)!, { nextSecond: this.second, everySeconds: Infinity });
    return this;
  }

  edit(change: Partial<Cluster>, names = this.names) {
    for (const name of names) {
      const { cluster, standing } = this.member(name);
      this.members.upsert({ ...cluster, ...change }, standing, false, this.nowMs);
    }
    return this;
  }

  set(policy: Partial<Policy>, name = 'a') {
    return this.edit({ policy: { ...this.member(name).cluster.policy, ...policy } }, [name]);
  }

  do(change: (timeline: this) => unknown) {
    change(this);
    return this;
  }

  /** Loses the relay and every workflow. */
  restart() {
    this.relay = this.newRelay();
    this.actors.clear();
    return this;
  }

  loseStream() {
    return Object.assign(this, { epoch: this.nowMs, seq: 0, pulse: undefined }) as this;
  }

  /** Runs every second before this one. */
  until(second: number) {
    for (; this.second < second; this.second++) this.runSecond();
    return this;
  }

  /** Each change of state, and of the reason why an eviction waits. */
  story(name = 'a') {
    return this.told.get(name) ?? [];
  }

  /** The seconds at which clusters were evicted. */
  evictions() {
    const lines = this.names.flatMap((name) => this.story(name)).filter((line) => line.endsWith('evicted'));
    return lines.map((line) => parseInt(line)).sort((a, b) => a - b);
  }

  member(name = 'a') {
    return this.members.get(name)!;
  }

  private newRelay() {
    return new Relay(this.members, { checkpointInterval: 'auto', brakeThreshold: 0.55 });
  }

  private get workflowMs() {
    return this.second * 1000 + this.workflowAheadMs + 5e11;
  }

  private runSecond() {
    if (!this.deaf) this.store();
    this.relay.scan(this.moment, this.second * 1000);
    for (let outgoing; (outgoing = this.relay.take(this.moment, this.second * 1000));) {
      this.signal(outgoing.cluster, outgoing.signal);
      this.relay.done(outgoing, true, this.second * 1000);
      this.relay.scan(this.moment, this.second * 1000);
    }
    for (const name of this.actors.keys()) this.act(name);

    const claims = evictionClaims(this.members.values(), this.moment);
    if (claims.length === 0 || this.second < this.nextTickSecond) return;
    const { grants, granted, periodMs } = tick(claims, this.granted, this.evictionsPerMinute, this.nowMs);
    this.granted = granted;
    this.nextTickSecond = this.second + periodMs / 1000;
    for (const { workflowId, permit } of grants)
      this.signal(workflowId.replace('cluster:', ''), { name: 'permit', payload: permit });
  }

  private store() {
    const position = () => ({ epoch: this.epoch, seq: ++this.seq, atMs: this.nowMs });
    this.members.advance(this.moment);
    const brakes = nextBrakes(this.members.counts, this.pulse?.brakes, this.brakeThreshold, this.nowMs);
    const fields = { version: 1, holder: 'hub', tenure: 'held', maxGapMs: maxGapMs(40_000), brakes } as const;
    this.pulse = { ...fields, previous: asPrevious(this.pulse), ...position() };
    for (const [name, agent] of this.agents) {
      if (this.second < agent.nextSecond) continue;
      agent.nextSecond = this.second + agent.everySeconds;
      this.members.hear(this.member(name), 'nats', agent.report(), position());
    }
  }

  private signal(name: string, signal: ClusterSignal) {
    this.actors.set(
      name,
      takeIn(this.actors.get(name) ?? newClusterState(name), { kind: 'signal', signal }, this.workflowMs),
    );
    this.act(name);
  }

  private act(name: string) {
    for (let looks = 0; looks < 6; looks++) {
      const due = nextLook(this.actors.get(name)!)!;
      if (due.atMs > this.workflowMs) return;
      this.look(this.member(name), due.purpose);
    }
    throw new Error(`the plan of ${name} spins at ${this.second} s`);
  }

  private look(member: Member, purpose: Purpose) {
    const { cluster, standing: before } = member;
    const actor = this.actors.get(cluster.name)!;
    const request = lookRequest(actor, this.workflowMs);
    const { standing, evidence, dropped } = decide(purpose, request, cluster, before, evidenceOf(member, this.moment));
    const outcome = dropped ? 'dropped' : standing === before ? 'unchanged' : 'written';
    const seen = { cluster, standing, evidence };
    const answer = next(seen, isVouchedAfterLook(request, seen), 790_000);
    const result = { outcome, ...seen, next: answer, vouchForMs: 790_000, deliveries: [] } as any;
    const input = { kind: 'looked', purpose, startedAtMs: this.workflowMs, result } as const;
    // As after continue-as-new, the actor goes on from its JSON.
    this.actors.set(cluster.name, JSON.parse(JSON.stringify(takeIn(actor, input, this.workflowMs))));
    this.looks += 1;
    if (outcome !== 'written') return;

    this.writes += 1;
    this.members.upsert(cluster, standing, false, this.nowMs);
    const state = stateOf(standing);
    const lines = [];
    if (state !== (before ? stateOf(before) : 'waiting') || standing.reason !== (before?.reason ?? ''))
      lines.push(['silent', 'unhealthy'].includes(state) ? `${state} ${standing.reason}` : state);
    if (standing.wait && standing.wait !== before?.wait && standing.wait !== 'RateLimited') lines.push(standing.wait);
    this.told.set(cluster.name, [...this.story(cluster.name), ...lines.map((line) => `${this.second} ${line}`)]);
  }
}

export const fleetOf = (size: number) => Array.from({ length: size }, (_, index) => `c${index}`);
