import { nextFor } from '../domain/history/explain.js';
import { settingsOf } from '../domain/history/words.js';
import { assess, type Moment } from '../domain/relay/member.js';
import { diagnosisWord } from '../domain/text/diagnosis.js';
import { obstaclesOf } from '../domain/text/obstacles.js';
import type { IncidentStatus } from '../reports/incidents.js';
import { type ClusterStatus, isUnwitnessed } from '../reports/status/clusters.js';
import { type Listed, readFleet } from '../reports/status/fleet.js';
import { type FleetStatus, momentOf, type Report } from '../reports/status/report.js';
import type {
  ClusterView,
  FleetView,
  IncidentSummary,
  IncidentView,
  MapGroup,
  Overview,
  Paged,
  Remark,
} from './api.js';

/** Cuts a page's share out of one reading of the fleet. A page never gets all of a large fleet's details. */

export type Query = Partial<Record<'q' | 'state' | 'group' | 'only' | 'page', string>>;

const pageSize = 50;

function paged<Row>(all: Row[], asked: string | undefined): Paged<Row> {
  const pages = Math.max(1, Math.ceil(all.length / pageSize));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(asked)) || 1));
  const start = (page - 1) * pageSize;
  return { rows: all.slice(start, start + pageSize), page, first: start + 1, pages, total: all.length };
}

function summaryOf({ clusters, ...incident }: IncidentStatus): IncidentSummary {
  const approved = clusters.filter((member) => member.approved).length;
  const evictable = clusters.filter((member) => member.evictedOnApproval).length;
  return { ...incident, size: clusters.length, approved, evictable };
}

export function overviewOf({ status: { time, hub, counts, incidents }, warnings }: Report): Overview {
  return { time, hub, counts, incidents: incidents.map(summaryOf), warnings };
}

const remarks: Record<Remark, (cluster: ClusterStatus) => unknown> = {
  waiting: ({ waiting }) => waiting,
  held: ({ hold }) => hold,
  unwitnessed: isUnwitnessed,
  disagreeing: ({ disagreement }) => disagreement,
  problems: ({ problems }) => problems.length,
};

function matcherOf({ q = '', state, group, only = '' }: Query): (cluster: ClusterStatus) => boolean {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const states = state?.split(',');
  const remark = Object.hasOwn(remarks, only) ? remarks[only as Remark] : undefined;
  const textOf = ({ name, displayName, group, state, reason, waiting, diagnosis }: ClusterStatus): string =>
    [name, displayName, group, state, state !== 'ready' && reason, waiting?.reason, diagnosisWord(diagnosis)]
      .filter(Boolean)
      .join(' ')
      .toLowerCase();
  return (cluster) =>
    (!states || states.includes(cluster.state)) &&
    (group === undefined || group === (cluster.group ?? '')) &&
    (!remark || Boolean(remark(cluster))) &&
    words.every((word) => textOf(cluster).includes(word));
}

const { compare } = new Intl.Collator('en', { numeric: true });

export function fleetView({ clusters, skipped }: Pick<FleetStatus, 'clusters' | 'skipped'>, query: Query): FleetView {
  const matching = new Set(clusters.filter(matcherOf(query)));
  const groups = new Map<string, MapGroup>();
  for (const cluster of clusters) {
    const name = cluster.group ?? '';
    const group = groups.get(name) ?? { name, cells: [] };
    groups.set(name, group);
    group.cells.push([cluster.name, cluster.state, matching.has(cluster)]);
  }
  for (const { cells } of groups.values()) cells.sort(([a], [b]) => compare(a, b));
  return {
    groups: [...groups.values()].sort((a, b) => Number(!a.name) - Number(!b.name) || compare(a.name, b.name)),
    list: paged([...matching], query.page),
    skipped,
  };
}

export function clusterView({ status: fleet, hub, readings }: Report, name: string): ClusterView | undefined {
  const status = fleet.clusters.find((each) => each.name === name);
  const objects = readings.objects.filter(({ metadata }) => metadata.name === name);
  const snapshot = typeof readings.snapshot === 'object' ? readings.snapshot : undefined;
  const [entry] = readFleet(hub.reading, objects, snapshot).listed;
  if (!status || !entry) return undefined;
  return {
    status,
    settings: settingsOf(entry.cluster.policy),
    ...(readings.snapshot === 'unknown' ? withoutStore(status) : outlook(entry, momentOf(readings))),
    orphans: fleet.orphans.clusters.find((each) => each.cluster === name),
  };
}

type Outlook = Pick<ClusterView, 'next' | 'obstacles'>;

/** As `explain` tells it, but from the object and the store, so that it needs no Temporal. */
function outlook(entry: Listed, moment: Moment): Outlook {
  const { cluster, standing } = entry;
  const { evidence, overdue } = assess({ ...entry, drifted: false }, moment);
  const known = standing && {
    cluster,
    standing,
    evidence,
    vouched: evidence.beat !== undefined && !overdue,
    offsetMs: 0,
  };
  const obstacles = known ? obstaclesOf(known).map(({ text }) => text) : [];
  const waits = standing?.wait !== undefined && obstacles.length > 0;
  return { next: waits ? { what: 'the eviction is due, and waits' } : nextFor({ known }, moment), obstacles };
}

const withoutStore = ({ waiting }: ClusterStatus): Outlook => ({
  next: { what: 'not known while the beat store cannot be read' },
  obstacles: waiting?.message ? [waiting.message] : undefined,
});

export function incidentView({ incidents }: FleetStatus, id: string, query: Query): IncidentView | undefined {
  const incident = incidents.find((each) => each.id === id);
  return incident && { summary: summaryOf(incident), members: paged(incident.clusters, query.page) };
}
