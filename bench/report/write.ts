import { join } from 'node:path';
import { readEntries, replaceFile } from '../results.js';
import { chart } from './chart.js';
import { markdown } from './markdown.js';
import { Selection } from './selection.js';

/** Writes the tables and the chart from the results in this folder, and returns the tables. */
export function writeReport(out: string): string {
  const results = new Selection(readEntries(out));
  const tables = markdown(results);
  replaceFile(join(out, 'results.md'), tables);
  replaceFile(join(out, 'results.svg'), chart(results));
  return tables;
}
