import { type ClusterStatus, worstStatesFirst } from '../../../reports/status/clusters.js';
import type { ClusterOrphansStatus } from '../../../reports/status/orphans.js';
import type { FleetStatus, HubStatus } from '../../../reports/status/report.js';
import { formatAge, formatRelative } from '../../../domain/text/age.js';
import { type Paint, stateColours } from '../../output/colour.js';
import { type Cell, formatTable } from '../../output/table.js';

/** Times as people read them, from the moment of the report. */
interface Clock {
  age(time: string | undefined): string | undefined;
  relative(time: string): string;
  isPast(time: string): boolean;
}

function clockAt(now: string): Clock {
  const nowMs = Date.parse(now);
  return {
    age: (time) => time && formatAge(nowMs - Date.parse(time)),
    relative: (time) => formatRelative(Date.parse(time), nowMs),
    isPast: (time) => Date.parse(time) <= nowMs,
  };
}

function hearingCell({ state, ailing, hearingSince, lastPulse }: HubStatus, clock: Clock): Cell {
  if (state === 'unknown') return { text: 'unknown: the beat store cannot be read', colour: 'yellow' };
  if (state === 'deaf') {
    const why = lastPulse ? `the last pulse was ${clock.relative(lastPulse)}` : 'there is no pulse';
    return { text: `DEAF: ${why}. No silence counts, and the states below may be old`, colour: 'red' };
  }
  if (ailing)
    return { text: 'AILING: it hears, but cannot reach Temporal or the API server, so verdicts wait', colour: 'red' };
  return { text: `hearing for ${clock.age(hearingSince)}`, colour: 'green' };
}

function evictionsCell({ paused, pause, braked, brakedGroups, state, mode }: HubStatus, clock: Clock): Cell {
  const remarks = [
    pause && `PAUSED for ${clock.age(pause.since)}${pause.reason ? ` (${pause.reason})` : ''}`,
    braked === true && 'BRAKED in the whole fleet',
    brakedGroups.length > 0 && `BRAKED in ${brakedGroups.join(', ')}`,
    state === 'deaf' && 'none while the hub is deaf',
    mode && mode !== 'enforce' && `only announced, in mode ${mode}`,
    paused === 'unknown' && 'the pause cannot be read',
    braked === 'unknown' && 'the brake cannot be read',
  ].filter(Boolean);
  return remarks.length > 0 ? { text: remarks.join('; '), colour: 'yellow' } : 'running';
}

function summary({ hub, counts, incidents, orphans }: FleetStatus, clock: Clock): Cell[][] {
  const present = worstStatesFirst.filter((state) => counts[state] > 0).map((state) => `${counts[state]} ${state}`);
  const clusters = `${counts.total}${present.length > 0 ? `: ${present.join(', ')}` : ''}`;
  return [
    ['Platform', hub.mode ? `${hub.platform}, mode ${hub.mode}` : hub.platform],
    ['Hub', hearingCell(hub, clock)],
    ['Evictions', evictionsCell(hub, clock)],
    ...incidents.map(({ id, message, clusters }): Cell[] => [
      'Incident',
      { text: `${id}, ${clusters.length} in it. ${message}`, colour: 'red' },
    ]),
    ['Clusters', counts.held > 0 ? `${clusters}; ${counts.held} held` : clusters],
    ...(counts.unwitnessed > 0
      ? [['Witnesses', `${counts.unwitnessed} of ${counts.total} have none that works; rollcall doctor names them`]]
      : []),
    ...(hub.mode === 'observe'
      ? [
          [
            'Disagreeing',
            `${counts.disagreeing} with the stock controller${counts.disagreed > 0 ? `; it called ${counts.disagreed} down in the last 7 days that rollcall had Ready (see rollcall report)` : ''}`,
          ],
        ]
      : []),
    ...(orphans.count > 0
      ? [['Orphans', `${orphans.count} pending${orphans.braked ? '; their deletion is BRAKED' : ''}`]]
      : []),
  ];
}

function notes(
  {
    accepted,
    deleting,
    hold,
    disagreement,
    state,
    message,
    diagnosis,
    witness,
    incident,
    problems,
    probe,
  }: ClusterStatus,
  clock: Clock,
): string {
  return [
    deleting && 'being deleted',
    probe && state !== 'ready' && `its probe fails: ${probe}`,
    !accepted && 'not accepted',
    disagreement && `the stock controller says ${disagreement.stock}`,
    hold && `hold ends ${clock.relative(hold.until)}${hold.reason ? ` (${hold.reason})` : ''}`,
    incident && `in incident ${incident}`,
    state === 'unhealthy' && message,
    witness.state !== 'none' && diagnosis,
    witness.state === 'fails' && state === 'ready' && `its witness fails: ${witness.detail}`,
    ...problems,
  ]
    .filter(Boolean)
    .join('; ');
}

function row(cluster: ClusterStatus, clock: Clock): Cell[] {
  const { name, state, reason, since, lastBeat, evictionDue, waiting } = cluster;
  const eviction = evictionDue && (clock.isPast(evictionDue) ? 'due' : clock.relative(evictionDue));
  return [
    cluster.displayName ? `${name} (${cluster.displayName})` : name,
    { text: state, colour: stateColours[state] },
    reason,
    clock.age(since),
    clock.age(lastBeat),
    waiting ? `due, ${waiting.reason}` : eviction,
    notes(cluster, clock),
  ];
}

const mostOrphans = 10;

function orphanRows({ cluster, count, waiting, orphans }: ClusterOrphansStatus, clock: Clock): Cell[][] {
  const deletion = (due: string | undefined): string =>
    due === undefined ? 'never' : !clock.isPast(due) ? clock.relative(due) : waiting ? `due, ${waiting}` : 'due';
  const rows = orphans
    .slice(0, mostOrphans)
    .map(({ name, why, deletionDue }) => [cluster, name, why, deletion(deletionDue)]);
  return count > rows.length ? [...rows, [cluster, `and ${count - rows.length} more`]] : rows;
}

export function statusLines(status: FleetStatus, paint: Paint): string[] {
  const clock = clockAt(status.time);
  const section = (headings: string[], rows: Cell[][]): string[] =>
    rows.length > 0 ? ['', ...formatTable(headings, rows, paint)] : [];
  return [
    ...formatTable([], summary(status, clock), paint),
    ...section(
      ['NAME', 'STATE', 'REASON', 'FOR', 'LAST BEAT', 'EVICTION', 'NOTES'],
      status.clusters.map((cluster) => row(cluster, clock)),
    ),
    ...section(
      ['CLUSTER', 'ORPHAN', 'WHY', 'DELETION'],
      status.orphans.clusters.flatMap((each) => orphanRows(each, clock)),
    ),
    ...section(
      ['SKIPPED', 'WHY'],
      status.skipped.map(({ name, why }) => [name, why]),
    ),
  ];
}
