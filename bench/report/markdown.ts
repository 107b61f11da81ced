import { formatDuration } from '../../domain/text/duration.js';
import type { Results } from '../results.js';
import { figure, table, whole } from './format.js';
import { rows } from './rows.js';
import { targets } from './targets.js';

/** A row that nobody has a figure for is left out. */
function figuresTable({ this: own, beside, peer, timings }: Results): string {
  const only = <T>(present: unknown, ...cells: T[]): T[] => (present ? cells : []);
  const lines = rows(timings).flatMap(({ label, show, of }) => {
    const values = [own, beside, peer].map((figures) => figures && of(figures));
    if (values.every((value) => value === undefined)) return [];
    const [ours = '', theirs = '', peers = ''] = values.map((value) => (value === undefined ? 'n/a' : show(value)));
    const ratio = values[0] !== undefined && values[1] ? figure(values[0] / values[1]) : '';
    return [[label, ours, ...only(beside, theirs, ratio), ...only(peer, peers)]];
  });
  return table(['Measure', 'This build', ...only(beside, 'Beside', 'Ratio'), ...only(peer, 'Leases')], lines);
}

export function markdown(results: Results): string {
  const { at, machine, args, clusters, timings, failures } = results;
  const judged = targets(results).map(({ measure, target, result = 'not measured', met }) => [
    measure,
    target,
    result,
    met === undefined ? '' : met ? 'met' : '**missed**',
  ]);
  const blocks = [
    '# Benchmark',
    `${whole(clusters)} clusters, a ${formatDuration(timings.intervalMs)} interval and a ` +
      `${formatDuration(timings.graceMs)} grace period. \`${['npm run bench --', ...args].join(' ')}\` at ${at}, on ${machine}.`,
    ...failures.map((failure) => `**Failed:** ${failure}`),
    figuresTable(results),
    '## Targets',
    table(['Measure', 'Target', 'Result', ''], judged),
  ];
  return `${blocks.join('\n\n')}\n`;
}
