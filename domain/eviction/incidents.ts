import type { Delay } from '../liveness/policy.js';
import { limits } from '../protocol/limits.js';
import { groupBy } from '../text/group-by.js';
import { formatTime, hash } from '../text/text.js';
import {
  type BrakeCounts,
  type BrakeSettings,
  budgetOf,
  type Down,
  fewestClusters,
  type Tripped,
  trippedRules,
} from './brake.js';
import { type Cause, type Closed, type Incident, incidentOf, type Incidents } from './incident.js';

export interface IncidentSettings extends BrakeSettings {
  incidentDelay: Delay;
}

/** A look may have read the pulse a moment ago, and the incident's workflow may not have heard yet. */
const closedKeptMs = 10 * 60_000;

const isSameCause = (a: Omit<Cause, 'down' | 'of'>, b: Cause): boolean => a.rule === b.rule && a.group === b.group;

/**
 * Opens, merges and closes incidents for each next pulse. All that it must know is in the last pulse and in the
 * standings. It remembers only who has returned, and a replica that takes over without that closes later.
 */
export class IncidentTracker<Key> {
  private members = new Map<Key, string>();
  private returned = new Map<string, { keys: Set<Key>; lastMs?: number }>();

  constructor(
    private readonly counts: BrakeCounts<Key>,
    private readonly settings: IncidentSettings,
    /** The hub's own. */
    private readonly graceMs: number,
    private readonly isBack: (key: Key) => boolean,
  ) {}

  next(before: Incidents | undefined, nowMs: number): Incidents {
    const down = [...this.counts.down].filter(([, { evicted }]) => !evicted);
    const named = new Set(down.map(([, { named }]) => named?.id));
    const state: Incidents = {
      // After the store's clock has stepped back, no wait is longer for it.
      open: (before?.open ?? []).map((each) => ({
        ...each,
        openedMs: Math.min(each.openedMs, nowMs),
        fromMs: Math.min(each.fromMs, nowMs),
        returnedMs: each.returnedMs && Math.min(each.returnedMs, nowMs),
      })),
      closed: (before?.closed ?? []).filter(({ id, atMs }) => named.has(id) || Math.abs(nowMs - atMs) < closedKeptMs),
      down: down.length,
    };

    this.adopt(
      state,
      down.map(([, each]) => each),
      nowMs,
    );
    const tripping = new Set(
      trippedRules(this.counts, this.settings, this.graceMs).map((rule) => this.open(state, rule, nowMs)),
    );
    this.count(state, down, nowMs);
    for (const incident of state.open) {
      const why = this.ending(incident, tripping.has(incident.id), nowMs);
      if (why) this.close(state, { id: incident.id, atMs: nowMs, why });
    }
    state.closed.sort((a, b) => Number(named.has(a.id)) - Number(named.has(b.id)));
    return { ...state, closed: state.closed.slice(-limits.incidents) };
  }

  /** Rebuilds the incidents that standings name and the pulse has lost. One cluster's marks restrain no other. */
  private adopt(state: Incidents, down: Down[], nowMs: number): void {
    const known = new Set([...state.open, ...state.closed].map(({ id }) => id));
    const lost = [...groupBy(down, ({ named }) => named?.id)].flatMap(([id, members]) =>
      id === undefined || known.has(id) ? [] : { id, members },
    );
    for (const { id, members } of lost.slice(0, Math.max(0, limits.incidents - state.open.length))) {
      const { rule = 'share', group } = members[0]?.named ?? {};
      const { allowed, spent } = budgetOf(this.counts, this.settings);
      const figures =
        rule === 'budget' && allowed < Infinity
          ? { down: spent.length, of: allowed }
          : { down: members.length, of: this.counts.sizeOf(group) };
      const agreeing = members.filter(({ named }) => named?.rule === rule && named.group === group);
      const fromMs = members.reduce((first, { wentDownMs }) => Math.min(first, wentDownMs), nowMs);
      const membersOnly = agreeing.length < fewestClusters || undefined;
      state.open.push({ id, causes: [{ rule, group, ...figures }], openedMs: nowMs, fromMs, size: 0, membersOnly });
    }
  }

  /** Rules that trip over shared clusters make one incident, which keeps the first id and takes the wider scope. */
  private open(state: Incidents, { cause, clusters, fromMs }: Tripped, nowMs: number): string {
    const shared = new Set(clusters.map((cluster) => incidentOf(state, cluster)?.incident));
    // A lone cluster's marks must not give the others their incident's id, or its approval.
    const [first, ...rest] = state.open
      .filter((each) => shared.has(each))
      .sort((a, b) => Number(a.membersOnly ?? 0) - Number(b.membersOnly ?? 0));
    if (!first) {
      const crowded = state.open.length >= limits.incidents && cause.group !== undefined;
      const id = `${formatTime(nowMs).replace(/[-:Z]/g, '').replace('T', '-')}-${hash(`${nowMs} ${cause.rule} ${cause.group}`).toString(36).slice(-4)}`;
      state.open.push({
        id,
        causes: [crowded ? { ...cause, group: undefined } : cause],
        openedMs: nowMs,
        fromMs,
        size: 0,
      });
      return id;
    }
    const causes = [first, ...rest].flatMap((each) => (each.membersOnly ? [] : each.causes));
    const all = [...causes, cause];
    first.causes = all
      .filter((each, at) => all.findIndex((other) => isSameCause(other, each)) === at)
      .map((each) => (isSameCause(cause, each) && cause.down > each.down ? cause : each))
      .sort((a, b) => Number(a.group !== undefined) - Number(b.group !== undefined))
      .slice(0, limits.incidents);
    first.fromMs = Math.min(fromMs, ...[first, ...rest].map((each) => each.fromMs));
    first.membersOnly = undefined;
    for (const { id } of rest) this.close(state, { id, atMs: nowMs, why: 'merged', into: first.id });
    return first.id;
  }

  private count(state: Incidents, down: [Key, Down][], nowMs: number): void {
    const { incidentDelay } = this.settings;
    const before = this.members;
    this.members = new Map();
    for (const incident of state.open) {
      incident.size = 0;
      incident.approvedFromMs = incidentDelay === 'never' ? undefined : incident.openedMs + incidentDelay;
    }
    for (const [key, cluster] of down) {
      const incident = incidentOf(state, cluster)?.incident;
      if (!incident) continue;
      incident.size += 1;
      if (cluster.hasVerdict) incident.announced = true;
      this.members.set(key, incident.id);
    }

    this.returned = new Map(state.open.map(({ id }) => [id, this.returned.get(id) ?? { keys: new Set() }]));
    for (const [key, id] of before) {
      const returned = this.returned.get(id);
      if (!returned || this.members.has(key) || returned.keys.has(key) || !this.isBack(key)) continue;
      returned.keys.add(key);
      returned.lastMs = nowMs;
    }
    // Said again each time, since the pulse that first said it may not have been stored.
    for (const incident of state.open) {
      const returned = this.returned.get(incident.id);
      if (returned?.lastMs === undefined) continue;
      returned.lastMs = Math.min(returned.lastMs, nowMs);
      incident.returnedMs = Math.max(incident.returnedMs ?? 0, returned.lastMs);
    }
  }

  private ending(
    { size, causes, returnedMs = Infinity }: Incident,
    tripping: boolean,
    nowMs: number,
  ): Closed['why'] | undefined {
    if (this.settings.brakeThreshold === 'off') return 'off';
    if (size === 0) return 'empty';
    if (tripping) return undefined;
    const { allowed, spent } = budgetOf(this.counts, this.settings);
    const overBudget = causes.some(({ rule }) => rule === 'budget') && spent.length >= allowed;
    if (overBudget) return undefined;
    if (causes.every(({ rule }) => rule === 'budget')) return 'room';
    return size < fewestClusters && nowMs - returnedMs >= this.graceMs ? 'repaired' : undefined;
  }

  private close(state: Incidents, closed: Closed): void {
    state.open = state.open.filter(({ id }) => id !== closed.id);
    // Those that were merged into it go where it goes.
    const follow = (each: Closed): Closed =>
      each.into === closed.id ? { ...each, into: closed.into ?? each.into } : each;
    state.closed = [...state.closed.map(follow), closed];
  }
}
