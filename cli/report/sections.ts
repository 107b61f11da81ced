import { type Availability, flapping } from '../../domain/journal/availability.js';
import type { OutageRow, Report } from '../../domain/journal/report.js';
import { lengthOf } from '../../domain/journal/spans.js';
import type { Comparison } from '../../domain/journal/stock.js';
import type { Advice } from '../../domain/journal/timings.js';
import { formatDelay } from '../../domain/liveness/policy.js';
import { diagnosisWord } from '../../domain/text/diagnosis.js';
import { formatSpan } from '../../domain/text/duration.js';
import { formatTime } from '../../domain/text/text.js';
import { formatAge } from '../../domain/text/age.js';
import { counted } from '../output/print.js';

/** The report's words and tables, which the terminal and the page share. */

export interface Section {
  id: string;
  title: string;
  lines: string[];
  headings: string[];
  rows: (string | undefined)[][];
}

export const formatLength = (ms: number): string => (Math.abs(ms) < 3_600_000 ? formatSpan(ms) : formatAge(ms));

/** Rounded down, so that only a cluster that was never down shows 100%. */
export const formatShare = (share: number | undefined): string =>
  share === undefined ? 'unknown' : `${Math.floor(share * 100_000 + 1e-7) / 1000}%`;

const lengthOrNone = (ms: number | undefined): string | undefined => (ms ? formatLength(ms) : undefined);
const figureHeadings = ['Availability', 'Down', 'Unknown', 'Outages', 'Evictions', 'Median recovery'];
const figures = (row: Availability): (string | undefined)[] => [
  formatShare(row.availability),
  lengthOrNone(row.downMs),
  lengthOrNone(row.unknownMs),
  String(row.outages),
  String(row.evictions),
  lengthOrNone(row.timeToRecover?.medianMs),
];

export function summaryOf({ fromMs, untilMs, cutShort, fleet, deaf, clusters }: Report): Record<string, string> {
  const { timeToRecover: times } = fleet;
  const begins = cutShort ? '; the journal begins there' : '';
  return {
    Period: `${formatTime(fromMs)} to ${formatTime(untilMs)} (${formatLength(untilMs - fromMs)}${begins})`,
    Availability: `${formatShare(fleet.availability)} over ${counted(fleet.clusters, 'cluster')}`,
    Outages: `${fleet.outages} on ${counted(clusters.filter(({ outages }) => outages > 0).length, 'cluster')}, with ${counted(fleet.evictions, 'eviction')} made or announced`,
    'Time to recover': times
      ? `median ${formatLength(times.medianMs)}, 90% within ${formatLength(times.p90Ms)}, longest ${formatLength(times.longestMs)}`
      : 'no outage was measured from end to end',
    'Hub deaf':
      deaf.length > 0
        ? `${formatLength(lengthOf(deaf))} in ${counted(deaf.length, 'spell')}, which counts as unknown, not as down`
        : 'never',
  };
}

function outcome({ end, eviction, diagnosis, incident }: OutageRow): string {
  const ends = { recovered: 'recovered', ongoing: 'still down', doubt: 'now in doubt', left: 'left the fleet' };
  const evicted = eviction && (eviction.announced ? 'eviction announced' : 'evicted');
  return [diagnosisWord(diagnosis), incident && `incident ${incident}`, evicted, ends[end]].filter(Boolean).join(', ');
}

function stockLines({ compared, agreed, soonerMs, undecided, differences }: Comparison): string[] {
  const [kept = [], missed = []] = ['kept', 'missed'].map((kind) => differences.filter((each) => each.kind === kind));
  const clusters = new Set(kept.map(({ cluster }) => cluster)).size;
  const called = [...new Set(kept.map(({ stock }) => stock))].join(' or ');
  const times = kept.length > clusters ? `, ${kept.length} times in all` : '';
  return [
    clusters > 0
      ? `It called ${counted(clusters, 'live cluster')} ${called}${times}; rollcall would have kept ${clusters > 1 ? 'them' : 'it'}.`
      : `It called none of ${counted(compared, 'cluster')} down that rollcall knew to be alive.`,
    ...(missed.length > 0 ? [`It never noticed ${counted(missed.length, 'outage')} that rollcall did.`] : []),
    ...(soonerMs === undefined
      ? []
      : [
          `Both noticed ${counted(agreed, 'outage')}; rollcall ${formatLength(Math.abs(soonerMs))} ${soonerMs < 0 ? 'later' : 'sooner'} at the median.`,
        ]),
    ...(undecided > 0 ? [`The hub heard too little to judge ${undecided} more of its verdicts.`] : []),
  ];
}

function adviceLines({ current, recommended, spared, outages, ownTimings }: Advice): string[] {
  const { gracePeriodMs, evictionDelayMs, noticedLaterMs, evictedLaterMs } = recommended;
  const leftOut =
    ownTimings > 0 ? [`This leaves out ${counted(ownTimings, 'cluster')} with other timings than the rest.`] : [];
  const [grace, delay] = [`gracePeriod=${formatDelay(gracePeriodMs)}`, `evictionDelay=${formatDelay(evictionDelayMs)}`];
  if (recommended === current)
    return [
      `Keep ${grace} and ${delay}. Nothing in ${counted(outages, 'measured outage')} calls for longer ones.`,
      ...leftOut,
    ];

  const changed = [noticedLaterMs > 0 && grace, evictionDelayMs !== current.evictionDelayMs && delay].filter(Boolean);
  const costs = [
    noticedLaterMs > 0 && `noticed ${formatLength(noticedLaterMs)} later`,
    evictedLaterMs > 0 && `evicted ${formatLength(evictedLaterMs)} later`,
  ].filter(Boolean);
  const of = (what: 'verdicts' | 'evictions'): string => `${current[what] - recommended[what]} of ${current[what]}`;
  return [
    `Recommended: ${changed.join(' and ')}. Nothing has been changed.`,
    `For clusters that came back, that would have spared ${of('verdicts')} verdicts, and ${of('evictions')} evictions that fell due.`,
    `The cost: a cluster that really dies is ${costs.join(' and ')}.`,
    ...(spared.length <= 5 ? [`Only ${spared.join(', ')} would gain, so consider setting it just there.`] : []),
    ...leftOut,
  ];
}

function actionWords(action: Report['actions'][number]): string {
  if (action.kind === 'pause') return action.paused ? 'pause' : 'resume';
  if (action.kind === 'hold')
    return action.untilMs === undefined ? 'release' : `hold until ${formatTime(action.untilMs)}`;
  return action.kind === 'approval' ? action.action : 'rebind';
}

/** Those with nothing to say are left out. */
export function sectionsOf(report: Report): Section[] {
  const { groups, clusters, outages, incidents, actions, stock, timings } = report;
  const troubled = clusters.filter(({ availability }) => availability !== 1);
  const steady = clusters.length - troubled.length;
  const flappers = clusters.filter(({ flaps }) => flaps).sort((a, b) => b.outages - a.outages);
  const sections: Section[] = [
    {
      id: 'stock',
      title: 'The stock controller',
      lines: stock.compared > 0 ? stockLines(stock) : [],
      headings: ['Cluster', 'It said', 'From', 'For', 'Evidence'],
      rows: stock.differences.map((row) => [
        row.cluster,
        row.stock,
        formatTime(row.fromMs),
        formatLength(row.untilMs - row.fromMs) + (row.ended ? '' : ' so far'),
        row.evidence,
      ]),
    },
    {
      id: 'timings',
      title: 'Timings',
      lines: timings ? adviceLines(timings) : [],
      headings: ['Grace period', 'Eviction delay', 'Verdicts', 'Evictions', 'Noticed later', 'Evicted later', ''],
      rows: (timings?.outages ? [...new Set([...timings.gracePeriods, ...timings.evictionDelays])] : []).map((row) => [
        formatDelay(row.gracePeriodMs),
        formatDelay(row.evictionDelayMs),
        String(row.verdicts),
        String(row.evictions),
        lengthOrNone(row.noticedLaterMs),
        lengthOrNone(row.evictedLaterMs),
        row === timings?.current ? 'now' : row === timings?.recommended ? 'recommended' : '',
      ]),
    },
    {
      id: 'groups',
      title: 'Groups',
      lines: [],
      headings: ['Group', 'Clusters', ...figureHeadings],
      rows: groups.some(({ group }) => group !== undefined)
        ? groups.map((row) => [row.group, String(row.clusters), ...figures(row)])
        : [],
    },
    {
      id: 'clusters',
      title: 'Clusters',
      lines: steady > 0 ? [`${steady} of ${counted(clusters.length, 'cluster')} had no known downtime.`] : [],
      headings: ['Cluster', 'Group', ...figureHeadings],
      rows: troubled.map((row) => [row.cluster, row.group, ...figures(row)]),
    },
    {
      id: 'flapping',
      title: 'Flapping',
      lines:
        flappers.length > 0
          ? [`${counted(flappers.length, 'cluster')} had ${flapping.outages} or more outages within a day.`]
          : [],
      headings: ['Cluster', 'Group', 'Outages', 'Most in a day', 'Median recovery'],
      rows: flappers.map((row) => [
        row.cluster,
        row.group,
        String(row.outages),
        String(row.mostInADay),
        lengthOrNone(row.timeToRecover?.medianMs),
      ]),
    },
    {
      id: 'outages',
      title: 'Outages',
      lines: outages.some(({ measured }) => !measured)
        ? ['A length with ~ is not known, since the hub was deaf at one end.']
        : [],
      headings: ['Cluster', 'From', 'For', 'Reason', 'Outcome'],
      rows: outages.map((row) => [
        row.cluster,
        formatTime(row.fromMs),
        (row.measured ? '' : '~') + formatLength(row.untilMs - row.fromMs),
        row.reason,
        outcome(row),
      ]),
    },
    {
      id: 'incidents',
      title: 'Incidents',
      lines: [],
      headings: ['Incident', 'From', 'For', 'Clusters', 'Cause', 'Outcome'],
      rows: incidents.map((row) => [
        row.id,
        formatTime(row.fromMs),
        formatLength(row.untilMs - row.fromMs),
        String(row.clusters),
        row.why,
        row.closed ?? 'open',
      ]),
    },
    {
      id: 'actions',
      title: "Operators' actions",
      lines: [],
      headings: ['Time', 'Action', 'Cluster', 'Reason'],
      rows: actions
        .toReversed()
        .map((row) => [
          formatTime(row.atMs),
          actionWords(row),
          'cluster' in row ? row.cluster : undefined,
          'reason' in row ? row.reason : undefined,
        ]),
    },
  ];
  return sections.filter(({ lines, rows }) => lines.length + rows.length > 0);
}

/** The line under a table that shows only its first rows. */
export const moreRows = (rows: unknown[], shown: number): string[] =>
  rows.length > shown ? [`${rows.length - shown} more are in -o json.`] : [];
