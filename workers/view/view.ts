import { EventEmitter } from 'node:events';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import type { StoredTrial } from '../../domain/eviction/trials.js';
import { parseReport, type Position, reasons } from '../../domain/liveness/beat.js';
import type { Cluster } from '../../domain/liveness/policy.js';
import type { Source } from '../../domain/liveness/sources.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { readMiss } from '../../domain/probes/hearing.js';
import { limits } from '../../domain/protocol/limits.js';
import { prefixes, pulseSubject } from '../../domain/protocol/names.js';
import type { Review } from '../../domain/protocol/signals.js';
import { parsePulse, parseStanding, parseTrial } from '../../domain/protocol/wire.js';
import { Members } from '../../domain/relay/fleet.js';
import type { Member, Moment } from '../../domain/relay/member.js';
import type { StoredPulse } from '../../domain/relay/pulse.js';
import type { Ports } from '../ports.js';
import { Follower } from './follower.js';

interface ViewEvents {
  beat: [member: Member];
  object: [member: Member, review?: Review];
  /** The object itself, just after `object`. The view keeps no copy. */
  seen: [object: KubeObject];
  removed: [member: Member];
  /** A stored message about a name that has no cluster object. */
  unknownName: [name: string, subject: string, seq: number];
}

/** A kind of message that the store keeps for each cluster. */
interface Kept {
  prefix: string;
  read: (name: string, data: Uint8Array, position: Position) => void;
  /** The last one that was read. */
  last: (member: Member) => { seq: number } | undefined;
}

/** What this replica knows of the fleet, kept up to date from the roster and the store. Every replica has one. */
export class View extends EventEmitter<ViewEvents> {
  readonly members = new Members();
  readonly follower: Follower;
  pulse?: StoredPulse;
  /** Of the last message on the pulse's subject, readable or not. */
  pulseSeq = 0;
  /** Replaced by the roster, which watches the pause. */
  isPaused = (): boolean => true;
  /** The pause as it was last seen, whether or not it can be read now. */
  pause?: { reason?: string };
  /** The roster watches these too, and replaces the whole map at each change. */
  approvals: Moment['approvals'];
  /** The last trial of each cluster's witness. */
  readonly trials = new Map<string, StoredTrial & { seq: number }>();

  /** Standings that `observe` mode keeps in the store. */
  private readonly observed = new Map<string, { standing: Standing; seq: number }>();
  private readonly rates = new WeakMap<Member, { second: number; beats: number; atMs: number }>();
  private lastSeq = 0;

  private readonly kept: Kept[] = [
    this.beatsFrom('nats', prefixes.beat),
    this.beatsFrom('lease', prefixes.lease),
    this.beatsFrom('probe', prefixes.livez),
    { prefix: prefixes.miss, read: this.noteMiss.bind(this), last: ({ miss }) => miss },
    {
      prefix: prefixes.observed,
      read: this.observe.bind(this),
      last: ({ cluster }) => this.observed.get(cluster.name),
    },
    { prefix: prefixes.trial, read: this.noteTrial.bind(this), last: ({ cluster }) => this.trials.get(cluster.name) },
  ];

  constructor(
    { store, clock }: Pick<Ports, 'store' | 'clock'>,
    private readonly options: { observing: boolean; streamReplicas: number | 'auto' },
    private readonly metrics: Metrics,
    log: Logger,
  ) {
    super();
    this.setMaxListeners(0);
    const onRestart = (): void => {
      this.pulse = undefined;
      this.pulseSeq = 0;
    };
    this.follower = new Follower(
      store,
      clock,
      { ...options, onRestart, onMessage: (...message) => this.read(...message) },
      log,
    );
  }

  /** Undefined while this replica is behind the store. */
  moment(): Moment | undefined {
    const nowMs = this.follower.nowMs();
    return nowMs === undefined
      ? undefined
      : {
          nowMs,
          pulse: this.pulse,
          paused: this.isPaused(),
          pauseReason: this.pause?.reason,
          approvals: this.approvals,
        };
  }

  upsert(cluster: Cluster, onObject: Standing | undefined, drifted: boolean): void {
    const standing = this.options.observing ? this.observed.get(cluster.name)?.standing : onObject;
    this.emit('object', this.members.upsert(cluster, standing, drifted, this.follower.nowMs()));
  }

  remove(name: string): void {
    const member = this.members.get(name);
    if (!member) return;
    this.members.remove(name);
    for (const { prefix, last } of this.kept) {
      const left = last(member);
      if (left) this.emit('unknownName', name, prefix + name, left.seq);
    }
    this.trials.delete(name);
    this.observed.delete(name);
    this.emit('removed', member);
  }

  private read(subject: string, data: Uint8Array, position: Position): void {
    const kept = this.kept.find(({ prefix }) => subject.startsWith(prefix));
    if (kept) {
      const name = subject.slice(kept.prefix.length);
      if (!this.members.get(name)) this.emit('unknownName', name, subject, position.seq);
      kept.read(name, data, position);
    } else if (subject === pulseSubject) {
      const pulse = parsePulse(data);
      this.pulse = pulse && { ...pulse, seq: position.seq, atMs: position.atMs };
      this.pulseSeq = position.seq;
    }
    this.lastSeq = position.seq;
  }

  private beatsFrom(source: Source, prefix: string): Kept {
    return { prefix, read: this.hear.bind(this, source), last: ({ sources }) => sources[source] };
  }

  private hear(source: Source, name: string, data: Uint8Array, position: Position): void {
    const { beats, refusedBeats } = this.metrics;
    const member = this.members.get(name);
    if (!member) return refusedBeats.inc({ reason: 'unknown_cluster' });
    const report = parseReport(data);
    if (!this.members.hear(member, source, report, position)) return;
    beats.inc();
    if (data.length > limits.beatBytes) refusedBeats.inc({ reason: 'too_large' });
    else if (report.reason === reasons.malformed) refusedBeats.inc({ reason: 'malformed' });
    const excess = this.excessBeats(member, position);
    if (excess > 0) refusedBeats.inc({ reason: 'too_fast' }, excess);
    else this.emit('beat', member);
  }

  /**
   * How many of a sender's beats are over the limit. The store overwrites most of a flood before it is read, and
   * those show only as a gap in the sequence, just before a beat that closely follows the sender's last.
   */
  private excessBeats(member: Member, { seq, atMs }: Position): number {
    const second = Math.floor(atMs / 1000);
    const rate = this.rates.get(member) ?? { second, beats: 0, atMs: -Infinity };
    const before = rate.second === second ? rate.beats : 0;
    const beats = before + (atMs - rate.atMs < 250 ? seq - this.lastSeq : 1);
    this.rates.set(member, Object.assign(rate, { second, beats, atMs }));
    return Math.max(0, beats - Math.max(before, limits.beatsPerSecond));
  }

  private noteMiss(name: string, data: Uint8Array, position: Position): void {
    const member = this.members.get(name);
    if (member) this.members.noteMiss(member, readMiss({ data, ...position }));
  }

  private noteTrial(name: string, data: Uint8Array, { seq, atMs }: Position): void {
    const trial = parseTrial(data);
    if (trial && this.members.get(name)) this.trials.set(name, { ...trial, seq, atMs });
  }

  private observe(name: string, data: Uint8Array, { seq }: Position): void {
    const standing = parseStanding(data);
    if (!standing || !this.options.observing) return;
    this.observed.set(name, { standing, seq });
    const member = this.members.get(name);
    if (member) this.upsert(member.cluster, undefined, false);
  }
}
