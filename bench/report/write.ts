import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Results } from '../results.js';
import { chart } from './chart.js';
import { markdown } from './markdown.js';

export function writeReport(out: string, results: Results): void {
  writeFileSync(join(out, 'results.json'), `${JSON.stringify(results, undefined, 1)}\n`);
  writeFileSync(join(out, 'results.md'), markdown(results));
  writeFileSync(join(out, 'results.svg'), chart(results));
}
