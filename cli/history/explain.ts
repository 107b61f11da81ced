import type { NatsSettings } from '../../clients/nats.js';
import type { TemporalSettings } from '../../clients/temporal.js';
import { describeError } from '../../clients/waiting.js';
import { explain } from '../../domain/history/explain.js';
import type { Present } from '../../domain/history/present.js';
import { workflowUrl } from '../../domain/protocol/names.js';
import { chronicleOf } from '../../reports/history/chronicle.js';
import { readPresent } from '../../reports/history/present.js';
import type { Servers } from '../connect.js';
import { painterFor } from '../output/colour.js';
import { note, printJson, printLines, warn } from '../output/print.js';
import { SettingError } from '../settings/errors.js';
import { withReadableTimes } from './json.js';
import { showExplanation } from './show-explanation.js';
import { readTargets } from './sources.js';

type Values = TemporalSettings & NatsSettings & { temporalUiUrl?: string };

/** The history is enough without it. */
async function presentOf(servers: Servers<Values>, name: string): Promise<Present | undefined> {
  try {
    return await readPresent(await servers.store(), name, (error) =>
      warn(`the journal is left out. ${describeError(error)}`),
    );
  } catch (error) {
    warn(
      `the last beat is the history's, which may be old, and whether the hub hears is not known. ${describeError(error)}`,
    );
    return undefined;
  }
}

export async function runExplain(
  servers: Servers<Values>,
  target: string,
  { runs, json }: { runs: number; json: boolean },
): Promise<void> {
  const { recordings, unread } = await readTargets(servers, [target], runs);
  for (const { error } of unread) warn(describeError(error));
  const [recording, ...others] = recordings;
  if (!recording || others.length > 0)
    throw new SettingError(`${target} holds the histories of ${others.length + 1} workflows. Name one file.`);
  const chronicle = chronicleOf(recording);
  const live = recording.fetchedAtMs !== undefined;
  const present = live ? await presentOf(servers, chronicle.name) : undefined;

  const told = explain(chronicle, present);
  const ui = { ...servers.values, temporalUiUrl: servers.values.temporalUiUrl ?? present?.pulse?.hub?.temporalUiUrl };
  // The run with the last transition, which may not be the newest.
  const runId = told.timeline.findLast(({ evidence }) => evidence)?.runId;
  const explanation = { ...told, url: workflowUrl(ui, recording.workflowId, runId) };
  if (json) printJson(withReadableTimes(explanation));
  else printLines(showExplanation(explanation, live, painterFor()));
  if (live && recording.runs.length === runs && recording.runs[0]?.continuedFrom)
    note(`There were earlier runs than these ${runs}. Raise --runs to see those that Temporal still keeps.`);
}
