import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { TemporalSettings } from '../../clients/temporal.js';
import { describeError } from '../../clients/waiting.js';
import { type WhatIf, whatIf } from '../../domain/history/what-if.js';
import { formatSettings } from '../../domain/history/words.js';
import { clusterOfWorkflow } from '../../domain/protocol/names.js';
import { cleanText, hash } from '../../domain/text/text.js';
import { chronicleOf, isClusterRecording } from '../../reports/history/chronicle.js';
import { saveRecording } from '../../reports/history/file.js';
import type { Mismatch } from '../../reports/history/replayer.js';
import type { Recording } from '../../reports/history/runs.js';
import { bundles } from '../../workers/temporal/bundles.js';
import type { Servers } from '../connect.js';
import { painterFor } from '../output/colour.js';
import { counted, note, printJson, printLines, warn } from '../output/print.js';
import { startProgress } from '../output/progress.js';
import { type Cell, formatTable } from '../output/table.js';
import { withReadableTimes } from './json.js';
import type { parseOtherSettings } from './other-settings.js';
import { differenceOf, showFleetWhatIf, showWhatIf } from './show-what-if.js';
import { everyRunning, readTargets, type Source, UnknownWorkflow } from './sources.js';

export interface ReplayOptions {
  /** Empty for every running workflow. */
  targets: string[];
  runs: number;
  save?: string;
  other?: ReturnType<typeof parseOtherSettings>;
  json: boolean;
}

/** Resolves to whether the present code agrees with every history. */
export async function runReplay(servers: Servers<TemporalSettings>, options: ReplayOptions): Promise<boolean> {
  const { targets, runs, other } = options;
  let source: Source;
  if (targets.length > 0) {
    const { recordings: read, unread } = await readTargets(servers, targets, runs);
    const recordings = other && read.some(isClusterRecording) ? read.filter(isClusterRecording) : read;
    source = { count: recordings.length + unread.length, recordings: [...recordings, ...unread] };
  } else {
    source = await everyRunning(servers, runs, (id) => !other || clusterOfWorkflow(id) !== undefined);
    // An upgrade must not pass its check by looking in the wrong place.
    if (source.count === 0)
      throw new UnknownWorkflow(
        `no workflow of rollcall's is running in namespace ${servers.values.temporalNamespace}`,
      );
  }
  return other ? compare(source, options, other) : check(source, options);
}

interface Failed {
  target: string;
  why: string;
}

/** Works through the recordings, saving each first, so that one which fails is kept too. That one stops no other. */
async function each(
  { count, recordings }: Source,
  { save, targets }: ReplayOptions,
  work: (recording: Recording) => unknown,
): Promise<Failed[]> {
  const failed: Failed[] = [];
  let saved = 0;
  const fail = (target: string, error: unknown): void => {
    if (count === 1) throw error;
    failed.push({ target, why: cleanText(describeError(error), 400) });
  };
  const isFolder =
    save !== undefined && (/[/\\]$/.test(save) || (await stat(save).catch(() => undefined))?.isDirectory());
  const single = count === 1 && targets.length > 0 && !isFolder;
  const progress = startProgress('Workflows replayed', count);
  try {
    for await (const recording of recordings) {
      progress.advance();
      if ('error' in recording) {
        fail(recording.target, recording.error);
        continue;
      }
      if (save !== undefined) {
        await saveRecording(recording, single ? save : join(save, fileName(recording.workflowId)));
        saved += 1;
      }
      try {
        await work(recording);
      } catch (error) {
        fail(recording.workflowId, error);
      }
    }
  } finally {
    progress.end();
  }
  if (save !== undefined) note(`Saved ${counted(saved, 'workflow')} ${single ? 'as' : 'in'} ${save}`);
  for (const { target, why } of failed) warn(`left out ${target}: ${why}`);
  return failed;
}

/** No name holds `_`, so two ids never share a file. */
function fileName(workflowId: string): string {
  const plain = workflowId.replace(/[^a-z0-9.-]/g, '_');
  return `${plain.length > 200 ? `${plain.slice(0, 200)}_${hash(workflowId).toString(36)}` : plain}.json`;
}

interface Replayed {
  workflowId: string;
  runId: string;
  events: number;
  mismatch?: Mismatch;
}

async function check(source: Source, options: ReplayOptions): Promise<boolean> {
  const { withReplayer } = await import('../../reports/history/replayer.js');
  const built = { current: { codePath: bundles.current }, released: { codePath: bundles.released } };
  const replayed: Replayed[] = [];
  const leftOut = await withReplayer(built, (replay) =>
    each(source, options, async ({ workflowId, runs }) => {
      for (const run of runs)
        replayed.push({
          workflowId,
          runId: run.runId,
          events: run.events.length,
          mismatch: await replay(workflowId, run),
        });
    }),
  );

  const failed = replayed.filter(({ mismatch }) => mismatch);
  const ok = failed.length + leftOut.length === 0;
  const shown = options.targets.length > 0 ? replayed : failed;
  if (options.json) printJson({ ok, runs: replayed, leftOut });
  else if (shown.length > 0)
    printLines(formatTable(['WORKFLOW', 'RUN', 'EVENTS', 'RESULT'], shown.map(row), painterFor()));
  const all = `${counted(replayed.length, 'run')} of ${counted(source.count - leftOut.length, 'workflow')}`;
  note(failed.length === 0 ? `This code replays ${all}.` : `This code does not replay ${failed.length} of the ${all}.`);
  return ok;
}

function row({ workflowId, runId, events, mismatch }: Replayed): Cell[] {
  const event = mismatch && [mismatch.eventType, mismatch.activity].filter(Boolean).join(' ');
  const result: Cell = mismatch
    ? { text: `mismatch at event ${mismatch.eventId} (${event}): ${mismatch.message}`, colour: 'red' }
    : { text: 'ok', colour: 'green' };
  return [workflowId, runId, String(events), result];
}

async function compare(
  source: Source,
  options: ReplayOptions,
  other: NonNullable<ReplayOptions['other']>,
): Promise<boolean> {
  const results: WhatIf[] = [];
  const leftOut = await each(source, options, (recording) =>
    results.push(whatIf(chronicleOf(recording), other.policy)),
  );

  const asked = formatSettings(other.asked);
  const only = options.targets.length > 0 && results.length === 1 ? results[0] : undefined;
  if (options.json)
    printJson(withReadableTimes({ settings: other.asked, ...differenceOf(results), clusters: results, leftOut }));
  else printLines(only ? showWhatIf(only, asked, painterFor()) : showFleetWhatIf(results, asked, painterFor()));

  const unlike = results.filter(({ reproduced }) => !reproduced).map(({ cluster }) => cluster);
  if (unlike.length > 0) note(`These rules do not reproduce what happened to: ${unlike.join(', ')}`);
  return unlike.length + leftOut.length === 0;
}
