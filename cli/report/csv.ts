import { stringify } from 'csv-stringify/sync';
import type { Availability } from '../../domain/journal/availability.js';
import type { Report } from '../../domain/journal/report.js';
import { formatTime } from '../../domain/text/text.js';
import type { CsvTable } from './options.js';

type Value = string | number | boolean | undefined;
type Columns<Row> = Record<string, (row: Row) => Value>;

const seconds = (ms: number | undefined): Value => (ms === undefined ? ms : Math.round(ms) / 1000);

const figures: Columns<Availability> = {
  availability_percent: ({ availability }) => availability && Number((100 * availability).toFixed(6)),
  ready_seconds: ({ readyMs }) => seconds(readyMs),
  down_seconds: ({ downMs }) => seconds(downMs),
  unknown_seconds: ({ unknownMs }) => seconds(unknownMs),
  outages: ({ outages }) => outages,
  evictions: ({ evictions }) => evictions,
  median_recovery_seconds: ({ timeToRecover }) => seconds(timeToRecover?.medianMs),
  longest_recovery_seconds: ({ timeToRecover }) => seconds(timeToRecover?.longestMs),
};

/** A spreadsheet takes none of its text for a formula. */
function table<Row>(rows: Row[], columns: Columns<Row>): string {
  const cells = rows.map((row) => Object.values(columns).map((cell) => cell(row)));
  return stringify([Object.keys(columns), ...cells], { escape_formulas: true, cast: { boolean: String } });
}

export function reportCsv(report: Report, name: CsvTable): string {
  switch (name) {
    case 'clusters':
      return table(report.clusters, {
        cluster: (row) => row.cluster,
        group: (row) => row.group,
        ...figures,
        flaps: (row) => row.flaps,
      });
    case 'groups':
      return table(report.groups, { group: (row) => row.group, clusters: (row) => row.clusters, ...figures });
    case 'outages':
      return table(report.outages, {
        cluster: (row) => row.cluster,
        group: (row) => row.group,
        from: (row) => formatTime(row.fromMs),
        until: (row) => (row.end === 'ongoing' ? undefined : formatTime(row.untilMs)),
        seconds: (row) => seconds(row.untilMs - row.fromMs),
        measured: (row) => row.measured,
        verdict: (row) => row.verdict,
        reason: (row) => row.reason,
        end: (row) => row.end,
        eviction: ({ eviction }) => eviction && (eviction.announced ? 'announced' : 'evicted'),
        diagnosis: (row) => row.diagnosis,
        incident: (row) => row.incident,
      });
    case 'differences':
      return table(report.stock.differences, {
        cluster: (row) => row.cluster,
        kind: (row) => row.kind,
        stock: (row) => row.stock,
        from: (row) => formatTime(row.fromMs),
        until: (row) => (row.ended ? formatTime(row.untilMs) : undefined),
        evidence: (row) => row.evidence,
      });
    case 'timings': {
      const { gracePeriods = [], evictionDelays = [], recommended } = report.timings ?? {};
      return table([...new Set([...gracePeriods, ...evictionDelays])], {
        grace_period_seconds: (row) => seconds(row.gracePeriodMs),
        eviction_delay_seconds: ({ evictionDelayMs: ms }) => (ms === 'never' ? ms : seconds(ms)),
        verdicts: (row) => row.verdicts,
        evictions: (row) => row.evictions,
        noticed_later_seconds: (row) => seconds(row.noticedLaterMs),
        evicted_later_seconds: (row) => seconds(row.evictedLaterMs),
        recommended: (row) => row === recommended,
      });
    }
  }
}
