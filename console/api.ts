import type { Change } from '../domain/history/changes.js';
import type { Difference } from '../domain/history/outages.js';
import type { WhatIf } from '../domain/history/what-if.js';
import type { Span } from '../domain/journal/spans.js';
import type { State } from '../domain/liveness/standing.js';
import type { IncidentMember, IncidentStatus } from '../reports/incidents.js';
import type { ClusterStatus } from '../reports/status/clusters.js';
import type { ClusterOrphansStatus } from '../reports/status/orphans.js';
import type { FleetStatus } from '../reports/status/report.js';

/** What the console's server tells its page. It is private to the two: programs should use `-o json`. */

export interface Overview extends Pick<FleetStatus, 'time' | 'hub' | 'counts'> {
  incidents: IncidentSummary[];
  /** What could not be read. */
  warnings: string[];
}

/** A view, with the overview from the same reading. Both are absent until the fleet has been read once. */
export interface Answer<View> {
  readOnly: boolean;
  apiServer: string;
  /** How long ago the reading was made, and why there is no newer one. */
  ageMs: number;
  problem?: string;
  overview?: Overview;
  view?: View;
}

export interface Paged<Row> {
  rows: Row[];
  /** Both count from 1. */
  page: number;
  first: number;
  pages: number;
  total: number;
}

export type Remark = 'waiting' | 'held' | 'unwitnessed' | 'disagreeing' | 'problems';

export type MapCell = [name: string, state: State, matchesFilters: boolean];

export interface MapGroup {
  /** Empty for the clusters that have none. */
  name: string;
  cells: MapCell[];
}

export interface FleetView {
  groups: MapGroup[];
  list: Paged<ClusterStatus>;
  skipped: FleetStatus['skipped'];
}

export interface ClusterView {
  status: ClusterStatus;
  settings: Record<string, string>;
  next: { what: string; atMs?: number };
  /** All that would keep it from being evicted. Absent when that is not known. */
  obstacles?: string[];
  orphans?: ClusterOrphansStatus;
  temporalUrl?: string;
}

export interface PastView extends Span {
  changes: Change[];
  /** When the hub could not hear. */
  unknown: Span[];
  lines: { atMs: number; kind: string; text: string }[];
  /** Temporal's history was read, so what-if can run. */
  hasHistory: boolean;
  warnings: string[];
}

export type WhatIfView = WhatIf & { difference: Difference };

export type IncidentSummary = Omit<IncidentStatus, 'clusters'> & { size: number; approved: number; evictable: number };

export interface IncidentView {
  summary: IncidentSummary;
  members: Paged<IncidentMember>;
  temporalUrl?: string;
}

export interface ClosedIncident {
  id: string;
  /** These two are absent where the journal does not have its start. */
  openedMs?: number;
  why?: string;
  closedMs: number;
  ending: string;
}

/** The start of each outage that a confirmation has shown, by the cluster's UID. No other is allowed by it. */
export type Shown = Record<string, number>;

export interface ApprovalPlan {
  shown: Shown;
  members: IncidentMember[];
}

export interface EvictionPlan {
  shown: Shown;
  remarks: string[];
}

/** What the command would have printed. */
export interface Done {
  lines: string[];
  warnings: string[];
}
