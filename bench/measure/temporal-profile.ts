import { execFile } from 'node:child_process';
import { readFile, readlink, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describeError } from '../../clients/waiting.js';
import { cleanText } from '../../domain/text/text.js';
import type { Options } from '../options.js';
import { say } from '../progress.js';
import { readGoFunctions } from './go-functions.js';
import { totals } from './stats.js';

/** Cores, by what the Temporal server spent them on. */
export type TemporalProfile = Record<string, number>;

/** A sample belongs to the first of these that is anywhere in its stack. */
export const temporalParts = {
  'Search index': /visibilityQueueTaskExecutor/,
  'Other SQLite': /^(modernc\.org\/sqlite|database\/sql)/,
  'Garbage collection': /^runtime\.gc(BgMarkWorker|AssistAlloc)/,
  'Other history service': /server\/service\/history/,
  'The rest': /./,
};

const samplesPerSecond = 199;

export function partOf(stack: string[]): string {
  return Object.entries(temporalParts).find(([, part]) => stack.some((name) => part.test(name)))?.[0] ?? 'The rest';
}

/** The dev server serves no pprof, so this samples it with perf. Undefined without --profile, or where perf cannot. */
export async function profileTemporal(options: Options, pid: number | undefined): Promise<TemporalProfile | undefined> {
  if (!options.profile || pid === undefined) return undefined;
  const file = join(options.out, `${process.pid}.perf`);
  const seconds = options.windowMs / 4 / 1000;
  const perf = async (line: string, ...more: string[]): Promise<string> =>
    (await promisify(execFile)('perf', [...line.split(' '), ...more], { maxBuffer: 2 ** 28 })).stdout;
  try {
    await perf(`record -q -g -N -e cpu-clock -F ${samplesPerSecond} -p ${pid} -o`, file, '--', 'sleep', `${seconds}`);
    const program = await readlink(`/proc/${pid}/exe`);
    const stacks = await named(await perf('script -F tid,ip,dso -i', file), program);
    return totals(stacks.map((stack) => [partOf(stack), 1 / samplesPerSecond / seconds]));
  } catch (error) {
    return void say(`  Temporal was not profiled, which needs perf: ${cleanText(describeError(error), 200)}`);
  } finally {
    await rm(file, { force: true });
  }
}

async function named(script: string, program: string): Promise<string[][]> {
  const functions = readGoFunctions(await readFile(program));
  const stacks = script
    .trim()
    .split('\n\n')
    .map((sample) => sample.split('\n').filter((line) => line.endsWith(`(${program})`)))
    .map((frames) => frames.map((line) => parseInt(line, 16)));
  // Every goroutine's stack ends one byte into runtime.goexit, which shows where the code was loaded.
  const [commonest] = Object.keys(
    totals(
      stacks.map((stack) => [`at ${stack.at(-1)}`, 1]),
      1,
    ),
  );
  const start = Number(commonest?.slice(3)) - 1 - (functions.offsetOf('runtime.goexit') ?? NaN);
  if (Number.isNaN(start)) throw new Error('perf recorded no stacks');
  return stacks.map((stack) => stack.map((address) => functions.nameAt(address - start)));
}
