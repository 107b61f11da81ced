import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDuration } from '../domain/text/duration.js';
import type { Timings } from './options.js';

export class StateDirInUse extends Error {
  override name = 'StateDirInUse';
}

/** The folder of one fleet. Other timings get another, since a change of them has every cluster reviewed. */
export function claimFleetDir(stateDir: string, size: number, timings: Timings): { dir: string; release: () => void } {
  const { intervalMs, graceMs, evictionDelayMs } = timings;
  const dir = join(stateDir, ['fleet', size, ...[intervalMs, graceMs, evictionDelayMs].map(formatDuration)].join('-'));
  const lock = join(dir, 'benchmark.pid');
  const holder = existsSync(lock) ? Number(readFileSync(lock, 'utf8')) : 0;
  if (holder > 0 && existsSync(`/proc/${holder}`))
    throw new StateDirInUse(`Process ${holder} is using ${dir}. If that is no benchmark, delete ${lock}.`);
  mkdirSync(dir, { recursive: true });
  writeFileSync(lock, String(process.pid));
  return { dir, release: () => rmSync(lock, { force: true }) };
}
