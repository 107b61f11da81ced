import type { Evidence } from '../liveness/evidence.js';
import type { Membership } from '../liveness/standing.js';
import { formatTime } from '../text/text.js';

/** Clusters that go down together wait in one incident, which a person approves. Every time here is store time. */

/** A rule that has tripped, with the counts at that moment. */
export interface Cause extends Omit<Membership, 'id'> {
  down: number;
  of: number;
}

export interface Incident {
  id: string;
  /** Never empty. Its scope is all that they cover. */
  causes: Cause[];
  openedMs: number;
  /** When the first of the clusters that tripped it went down. */
  fromMs: number;
  size: number;
  /** It was rebuilt from too few standings to speak for a scope, and nobody joins it. */
  membersOnly?: boolean;
  /** A member has had its verdict. */
  announced?: boolean;
  /** When a member last made its first return. */
  returnedMs?: number;
  approvedFromMs?: number;
}

export const endings = ['empty', 'repaired', 'room', 'merged', 'off'] as const;

export interface Closed {
  id: string;
  atMs: number;
  why: (typeof endings)[number];
  into?: string;
}

/** As the pulse carries them. An incident that a standing names is open until it is listed as closed. */
export interface Incidents {
  open: Incident[];
  closed: Closed[];
  /** Clusters that are down and not evicted. */
  down: number;
}

/** A cluster that is down and not evicted. */
export interface Candidate {
  group?: string;
  wentDownMs: number;
  /** The longest time between two of its beats. */
  intervalMs: number;
  /** It is held, or its delay is never. */
  exempt: boolean;
  /** What its standing says. */
  named?: Membership;
}

/** One that was left out of the counts, or that went down before the others did, has no part in their cause. */
function covers({ rule, group }: Cause, fromMs: number, cluster: Candidate): boolean {
  if (group !== undefined && group !== cluster.group) return false;
  // A silent cluster went down at some time in the interval after its last beat.
  return cluster.wentDownMs + cluster.intervalMs >= fromMs || (rule !== 'together' && !cluster.exempt);
}

/** The incident that a cluster's standing names, or that took that one in; else the oldest whose scope it is in. */
export function incidentOf(
  { open, closed }: Incidents,
  cluster: Candidate,
): { incident: Incident; cause: Cause } | undefined {
  const coveringCause = ({ causes, fromMs }: Incident): Cause | undefined =>
    causes.find((cause) => covers(cause, fromMs, cluster));
  const { named } = cluster;
  const id = named && (closed.find((each) => each.id === named.id)?.into ?? named.id);
  const joinable = (incident: Incident): boolean => !incident.membersOnly && coveringCause(incident) !== undefined;
  const isBudgets = ({ causes }: Incident): boolean => causes.every(({ rule }) => rule === 'budget');
  const incident =
    open.find((each) => each.id === id) ??
    open.find((each) => !isBudgets(each) && joinable(each)) ??
    open.find(joinable);
  return incident && { incident, cause: coveringCause(incident) ?? (incident.causes[0] as Cause) };
}

/** What a pulse's incidents mean for one cluster. */
export function incidentEvidence(
  incidents: Incidents,
  cluster: Candidate,
): Pick<Evidence, 'incident' | 'incidentClosed'> {
  const found = incidentOf(incidents, cluster);
  if (found) {
    const { incident, cause } = found;
    return {
      incident: { id: incident.id, rule: cause.rule, group: cause.group, approvedFromMs: incident.approvedFromMs },
    };
  }
  return incidents.closed.some(({ id }) => id === cluster.named?.id) ? { incidentClosed: true } : {};
}

/** The one group that it is confined to, or undefined for the fleet. */
export function groupOf({ causes }: Pick<Incident, 'causes'>): string | undefined {
  return causes.every(({ group }) => group === causes[0]?.group) ? causes[0]?.group : undefined;
}

export function describeIncident({ causes, fromMs }: Pick<Incident, 'causes' | 'fromMs'>): string {
  const words = ({ rule, group, down, of }: Cause): string => {
    if (rule === 'budget') return `Eviction budget: ${down} of ${of} allowed evictions were made in the last day`;
    const scope = group === undefined ? 'Fleet' : `Group ${group}`;
    return `${scope}: ${down} of ${of} clusters went down ${rule === 'together' ? 'together at' : 'since'} ${formatTime(fromMs)}`;
  };
  return causes.slice(0, 3).map(words).join('. ');
}

export function describeEnding(closed: Closed | undefined): string {
  if (!closed) return 'the hub no longer has it';
  return {
    empty: 'no cluster is left in it',
    repaired: 'nearly all of its clusters are back, and those left have a new eviction delay',
    room: 'the eviction budget has room again, and those left have a new eviction delay',
    merged: `it is now part of incident ${closed.into}`,
    off: 'brakeThreshold is off',
  }[closed.why];
}
