import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { PendingOrphans } from '../../clients/orphans.js';
import { hearingAt } from '../../domain/liveness/hearing.js';
import type { Mode } from '../../domain/liveness/policy.js';
import type { State } from '../../domain/liveness/standing.js';
import type { Moment } from '../../domain/relay/member.js';
import { brakesAt, type HubFacts } from '../../domain/relay/pulse.js';
import { formatTime } from '../../domain/text/text.js';
import type { Approvals } from '../../platforms/approvals.js';
import type { Reading } from '../../platforms/cluster.js';
import { incidentsStatus, type IncidentStatus } from '../incidents.js';
import { type ClusterStatus, clusterStatus, isUnwitnessed, timeOf, worstFirst, worstStatesFirst } from './clusters.js';
import { type Fleet, readFleet } from './fleet.js';
import { type OrphansStatus, orphansStatus } from './orphans.js';
import type { Pause } from './pause.js';
import type { Snapshot } from './snapshot.js';

/** How the hub is set up: from its pulse, or failing that from this command's own settings. */
export interface KnownHub {
  source: 'pulse' | 'settings';
  reading: Reading;
  facts: HubFacts;
}

export interface HubStatus {
  platform: string;
  /** Absent where the hub could not be asked. */
  mode?: Mode;
  /** `unknown` when this command cannot read the beat store. */
  state: 'hearing' | 'deaf' | 'unknown';
  hearingSince?: string;
  lastPulse?: string;
  /** The active replica cannot reach Temporal or the API server. */
  ailing: boolean;
  paused: boolean | 'unknown';
  pause?: Pause;
  braked: boolean | 'unknown';
  brakedGroups: string[];
}

/** The output of `status -o json`. The counts are of all that the selector matches, whatever the other filters keep. */
export interface FleetStatus {
  time: string;
  hub: HubStatus;
  counts: Record<State | 'total' | 'held' | 'disagreeing' | 'disagreed' | 'unwitnessed', number>;
  incidents: IncidentStatus[];
  clusters: ClusterStatus[];
  orphans: OrphansStatus;
  skipped: Fleet['skipped'];
}

export interface Filters {
  selector?: string;
  state?: State[];
  disagreeing?: boolean;
}

/** All that was read for one report. */
export interface Readings {
  nowMs: number;
  objects: KubeObject[];
  /** In `observe` mode, from the journal. */
  disagreed?: Set<string>;
  snapshot: Snapshot | 'no stream' | 'unknown';
  pause: Pause | 'none' | 'unknown';
  approvals?: Approvals;
  orphans?: PendingOrphans;
}

/** A status, and what it was made from. */
export interface Report {
  status: FleetStatus;
  /** What could not be read. */
  warnings: string[];
  hub: KnownHub;
  readings: Readings;
}

function hubStatus({ source, facts }: KnownHub, { nowMs, snapshot, pause }: Readings): HubStatus {
  const pulse = typeof snapshot === 'object' ? snapshot.pulse : undefined;
  const hearing = hearingAt(pulse, nowMs);
  const brakes = brakesAt(pulse?.brakes, nowMs);
  return {
    platform: facts.platform,
    mode: source === 'pulse' ? facts.defaults.mode : undefined,
    state: snapshot === 'unknown' ? snapshot : hearing ? 'hearing' : 'deaf',
    hearingSince: timeOf(hearing?.sinceMs),
    lastPulse: timeOf(pulse?.atMs),
    ailing: hearing !== undefined && pulse?.tenure === 'ailing',
    paused: pause === 'unknown' ? pause : pause !== 'none',
    pause: typeof pause === 'object' ? pause : undefined,
    braked: snapshot === 'unknown' ? snapshot : brakes.fleet,
    brakedGroups: brakes.groups,
  };
}

export const momentOf = ({ nowMs, snapshot, pause, approvals }: Readings): Moment => ({
  nowMs,
  pulse: typeof snapshot === 'object' ? snapshot.pulse : undefined,
  paused: pause !== 'none',
  approvals,
});

export function fleetStatus(hub: KnownHub, readings: Readings, { state, disagreeing }: Filters): FleetStatus {
  const { nowMs, objects, snapshot, orphans } = readings;
  const { listed, skipped } = readFleet(hub.reading, objects, typeof snapshot === 'object' ? snapshot : undefined);
  const incidents = incidentsStatus(listed, momentOf(readings)).open;
  // A standing names its incident only from the next look on.
  const incidentOf = new Map(incidents.flatMap(({ id, clusters }) => clusters.map(({ name }) => [name, id])));
  const all = listed
    .map((entry) => clusterStatus(entry, hub.reading.platform, nowMs))
    .map((each) => ({ ...each, incident: incidentOf.get(each.name) ?? each.incident }));
  const count = (matches: (cluster: ClusterStatus) => unknown): number => all.filter(matches).length;
  const byState = worstStatesFirst.map((each) => [each, count((cluster) => cluster.state === each)]);

  const clusters = all
    .filter((cluster) => (!state || state.includes(cluster.state)) && (!disagreeing || cluster.disagreement))
    .sort(worstFirst);
  const shown = new Set(clusters.map(({ name }) => name));
  return {
    time: formatTime(nowMs),
    hub: hubStatus(hub, readings),
    counts: {
      total: all.length,
      ...(Object.fromEntries(byState) as Record<State, number>),
      held: count(({ hold }) => hold),
      disagreeing: count(({ disagreement }) => disagreement),
      disagreed: count(({ name }) => readings.disagreed?.has(name)),
      unwitnessed: count(isUnwitnessed),
    },
    incidents,
    clusters,
    orphans: orphansStatus(orphans, shown),
    skipped,
  };
}
