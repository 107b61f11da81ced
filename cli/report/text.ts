import type { Report } from '../../domain/journal/report.js';
import type { Paint } from '../output/colour.js';
import { formatTable } from '../output/table.js';
import { moreRows, sectionsOf, summaryOf } from './sections.js';

const mostRows = 20;

export function reportLines(report: Report, paint: Paint): string[] {
  return [
    ...formatTable([], Object.entries(summaryOf(report))),
    ...sectionsOf(report).flatMap(({ title, lines, headings, rows }) => [
      '',
      paint('bold', title),
      ...lines,
      ...(rows.length > 0
        ? formatTable(
            headings.map((each) => each.toUpperCase()),
            rows.slice(0, mostRows),
          )
        : []),
      ...moreRows(rows, mostRows),
    ]),
  ];
}
