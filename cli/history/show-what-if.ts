import { type Change, happened } from '../../domain/history/changes.js';
import { addDifference, type Count, type Difference, noDifference } from '../../domain/history/outages.js';
import type { WhatIf } from '../../domain/history/what-if.js';
import { formatSpan } from '../../domain/text/duration.js';
import { isSameData } from '../../domain/text/same-data.js';
import { formatTime } from '../../domain/text/text.js';
import type { Paint } from '../output/colour.js';
import { counted } from '../output/print.js';
import { type Cell, formatTable } from '../output/table.js';
import { axis, bar, colourOf, legend } from './bar.js';

export const differenceOf = (results: WhatIf[]): Difference =>
  results.reduce((sum, { actual, other }) => addDifference(sum, actual, other), noDifference());

const shift = (ms: number): string =>
  formatSpan(ms) === '0s' ? 'no later' : `${formatSpan(Math.abs(ms))} ${ms > 0 ? 'later' : 'sooner'}`;

function shifts(allMs: number[]): string {
  const sorted = allMs.toSorted((a, b) => a - b);
  const [least = '', median = '', most = ''] = [0, sorted.length >> 1, -1].map((at) => shift(sorted.at(at) ?? 0));
  return least === most ? median : `${median} at the median (from ${least} to ${most})`;
}

function summary({ verdicts, evictions, noticedLaterMs, deathsNoticedLaterMs, evictedLaterMs }: Difference): string[] {
  const count = ({ happened, avoided, added }: Count): string => `${avoided} of ${happened} avoided, ${added} added`;
  const line = (label: string, allMs: number[], verb: string): Cell[][] =>
    allMs.length > 0 ? [[label, `${allMs.length} ${verb} ${shifts(allMs)}`]] : [];
  return formatTable(
    [],
    [
      ['Verdicts of not Ready:', count(verdicts)],
      ['Evictions:', count(evictions)],
      ...line('Outages that remain:', noticedLaterMs, 'noticed'),
      ...line('Real deaths among them:', deathsNoticedLaterMs, 'noticed'),
      ...line('Evictions that remain:', evictedLaterMs, 'made'),
    ],
  );
}

function doubts(results: WhatIf[]): string[] {
  const counts = new Map<string, number>();
  for (const doubt of results.flatMap((result) => result.doubts)) counts.set(doubt, (counts.get(doubt) ?? 0) + 1);
  const lines = [...counts].map(
    ([doubt, count]) => `- ${doubt}${results.length > 1 ? ` (${counted(count, 'cluster')})` : ''}`,
  );
  return lines.length > 0 ? ['', 'What the history cannot tell:', ...lines] : [];
}

function cell(change: Change | undefined): Cell {
  if (!change) return '';
  const { to, reason, ahead } = change;
  const why = to === 'silent' || to === 'unhealthy' ? ` (${reason})` : '';
  return { text: `${to}${why}${ahead ? ', if nothing changes' : ''}`, colour: ahead ? 'gray' : colourOf(to) };
}

/** One cluster's two outcomes, side by side. */
export function showWhatIf(result: WhatIf, asked: string, paint: Paint): string[] {
  const { actual, other, fromMs, untilMs } = result;
  const twinIn = (changes: Change[], change: Change): Change | undefined =>
    changes.find(({ atMs, to }) => to === change.to && formatTime(atMs) === formatTime(change.atMs));
  const rows = [
    ...actual.map((change) => ({ atMs: change.atMs, sides: [change, twinIn(other, change)] })),
    ...other
      .filter((change) => !twinIn(actual, change))
      .map((change) => ({ atMs: change.atMs, sides: [undefined, change] })),
  ].sort((a, b) => a.atMs - b.atMs);

  return [
    `actual    ${bar(actual, fromMs, untilMs, paint)}`,
    `what if   ${bar(other, fromMs, untilMs, paint)}`,
    `          ${axis(formatTime(fromMs), formatTime(untilMs))}`,
    `          ${legend(happened([...actual, ...other]), paint)}`,
    '',
    ...formatTable(
      ['TIME', 'ACTUAL', `WITH ${asked}`],
      rows.map(({ atMs, sides }) => [formatTime(atMs), ...sides.map(cell)]),
      paint,
    ),
    '',
    ...summary(differenceOf([result])),
    ...doubts([result]),
  ];
}

/** The clusters whose outcome differs, and the sum over all. */
export function showFleetWhatIf(results: WhatIf[], asked: string, paint: Paint): string[] {
  const differing = results.filter(({ actual, other }) => !isSameData(happened(actual), happened(other)));
  const rows = differing.map((result): Cell[] => {
    const { verdicts, evictions, noticedLaterMs } = differenceOf([result]);
    const fromTo = ({ happened, avoided, added }: Count): string => `${happened} -> ${happened - avoided + added}`;
    return [
      result.cluster,
      fromTo(verdicts),
      fromTo(evictions),
      noticedLaterMs.length > 0 ? shifts(noticedLaterMs) : undefined,
    ];
  });
  return [
    `With ${asked}, the outcome differs for ${differing.length} of ${counted(results.length, 'cluster')}.`,
    ...(rows.length > 0 ? ['', ...formatTable(['CLUSTER', 'VERDICTS', 'EVICTIONS', 'NOTICED'], rows, paint)] : []),
    '',
    ...summary(differenceOf(results)),
    ...doubts(results),
  ];
}
