import { hostname } from 'node:os';
import type { Clock } from '../../clients/clock.js';
import type { Logger } from '../../clients/log.js';
import type { BeatStore } from '../../clients/store.js';
import { repeat } from '../../clients/waiting.js';
import { type IncidentSettings, IncidentTracker } from '../../domain/eviction/incidents.js';
import { asPrevious, hearingAt, maxGapMs, nextBridge } from '../../domain/liveness/hearing.js';
import { takenOutAtMs } from '../../domain/liveness/standing.js';
import { pulseSubject } from '../../domain/protocol/names.js';
import type { Member, Moment } from '../../domain/relay/member.js';
import {
  brakesOf,
  type HubFacts,
  type Pulse,
  pulsePeriodMs,
  shouldPulse,
  takeoverAfterMs,
} from '../../domain/relay/pulse.js';
import type { View } from '../view/view.js';

export interface PulseOptions {
  store: BeatStore;
  clock: Clock;
  view: View;
  facts: HubFacts;
  settings: IncidentSettings;
  /** Whether this replica can reach Temporal and the API server, and its Lease bridge, if any, hears. */
  isAble(): boolean;
  bridgeSinceMs?(moment: Moment): number | undefined;
  log: Logger;
}

const ailingAfterMs = 2_000;

/** Writes the pulse while this replica holds it, and takes it over when its holder stops. */
export class Pulser {
  private readonly replica: string;
  private readonly incidents: IncidentTracker<Member>;
  private ableAtMs: number;
  private writtenAtMs = -Infinity;
  private told = { active: false, hearing: false };

  constructor(private readonly options: PulseOptions) {
    const {
      clock,
      view: { members },
      settings,
      facts,
    } = options;
    const isBack = (member: Member): boolean =>
      members.get(member.cluster.name) === member &&
      member.cluster.accepted &&
      !members.counts.down.has(member) &&
      !takenOutAtMs(member.standing, member.cluster.policy);
    this.incidents = new IncidentTracker(members.counts, settings, facts.defaults.gracePeriodMs, isBack);
    this.replica = `${hostname()}-${Math.floor(clock.random() * 2 ** 32)
      .toString(16)
      .padStart(8, '0')}`;
    this.ableAtMs = clock.monotonicMs();
  }

  /** Whether this replica's relay is the active one. One that is cut off from the store may have a successor by now. */
  isActive(): boolean {
    const { pulse, follower } = this.options.view;
    return pulse?.holder === this.replica && pulse.tenure !== 'released' && follower.lagMs < takeoverAfterMs;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { view, store, clock, log } = this.options;
    await repeat(
      'write the pulse',
      () => 100,
      () => this.tick(),
      log,
      signal,
      clock,
    );

    // Handing over spares the other replicas their wait. The view may not have read the last pulse back yet.
    const pulse = await store.lastPulse().catch(() => undefined);
    const moment = view.moment();
    if (!moment || pulse?.holder !== this.replica) return;
    await store.putPulse(this.next({ ...moment, pulse }, 'released'), pulse.seq).catch(() => false);
  }

  private async tick(): Promise<void> {
    const { view, store, clock } = this.options;
    const clockMs = clock.monotonicMs();
    const able = this.options.isAble();
    if (able) this.ableAtMs = clockMs;
    const moment = view.moment();
    this.tellChanges(moment);
    if (!moment || clockMs - this.writtenAtMs < pulsePeriodMs / 2) return;
    if (!shouldPulse(moment.pulse, this.replica, able, moment.nowMs)) return;

    this.writtenAtMs = clockMs;
    const pulse = this.next(moment, clockMs - this.ableAtMs > ailingAfterMs ? 'ailing' : 'held');
    if (await store.putPulse(pulse, view.pulseSeq)) return;
    // Either another replica was first, and its pulse is on the way, or the store no longer has the one that was read.
    if (((await store.last(pulseSubject))?.seq ?? 0) < view.pulseSeq) view.follower.restart();
  }

  private next(moment: Moment, tenure: Pulse['tenure']): Pulse {
    const { view, facts } = this.options;
    const { pulse, nowMs } = moment;
    view.members.advance(moment);
    const incidents = this.incidents.next(pulse?.incidents, nowMs);
    const bridgeSinceMs = this.options.bridgeSinceMs?.(moment);
    return {
      version: 1,
      holder: this.replica,
      epoch: view.follower.epoch,
      previous: asPrevious(pulse),
      maxGapMs: maxGapMs(view.members.shortestGraceMs() ?? facts.defaults.gracePeriodMs),
      tenure,
      brakes: brakesOf(incidents, nowMs + facts.defaults.gracePeriodMs),
      incidents,
      bridgeSinceMs,
      bridge: nextBridge(pulse, bridgeSinceMs, nowMs),
      hub: facts,
    };
  }

  private tellChanges(moment: Moment | undefined): void {
    const { log } = this.options;
    const now = {
      active: this.isActive(),
      hearing: moment !== undefined && hearingAt(moment.pulse, moment.nowMs) !== undefined,
    };
    if (now.active !== this.told.active)
      log.info({ replica: this.replica }, now.active ? 'this replica relays' : 'this replica stands by');
    if (now.hearing && !this.told.hearing) log.info('the hub is hearing');
    if (!now.hearing && this.told.hearing)
      log.warn('this replica cannot tell that the hub hears; no silence counts while it is deaf');
    this.told = now;
  }
}
