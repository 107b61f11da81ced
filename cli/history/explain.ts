import type { NatsSettings } from '../../clients/nats.js';
import type { TemporalSettings } from '../../clients/temporal.js';
import { describeError } from '../../clients/waiting.js';
import { explain } from '../../domain/history/explain.js';
import { type Beat, loneBeat, parseReport } from '../../domain/liveness/beat.js';
import { prefixes, workflowUrl } from '../../domain/protocol/names.js';
import { chronicleOf } from '../../reports/history/chronicle.js';
import type { Servers } from '../connect.js';
import { painterFor } from '../output/colour.js';
import { note, printJson, printLines, warn } from '../output/print.js';
import { SettingError } from '../settings/errors.js';
import { withReadableTimes } from './json.js';
import { showExplanation } from './show-explanation.js';
import { readTargets } from './sources.js';

type Values = TemporalSettings & NatsSettings & { temporalUiUrl?: string };

/** What the beat store adds to a history. The history is enough without it. */
async function fromStore(servers: Servers<Values>, name: string): Promise<{ beat?: Beat; temporalUiUrl?: string }> {
  try {
    const store = await servers.store();
    const [pulse, ...stored] = await Promise.all([
      store.lastPulse(),
      store.last(prefixes.beat + name),
      store.last(prefixes.lease + name),
    ]);
    const last = stored.filter((each) => each !== undefined).sort((a, b) => b.seq - a.seq)[0];
    const beat = last && loneBeat(parseReport(last.data), { ...last, epoch: pulse?.epoch ?? 0 });
    return { beat, temporalUiUrl: pulse?.hub?.temporalUiUrl };
  } catch (error) {
    warn(`the last beat is the history's, which may be old. ${describeError(error)}`);
    return {};
  }
}

export async function runExplain(
  servers: Servers<Values>,
  target: string,
  { runs, json }: { runs: number; json: boolean },
): Promise<void> {
  const [recording, ...others] = await readTargets(servers, [target], runs);
  if (!recording || others.length > 0)
    throw new SettingError(`${target} holds the histories of ${others.length + 1} workflows. Name one file.`);
  const chronicle = chronicleOf(recording);
  const live = recording.fetchedAtMs !== undefined;
  const { beat, temporalUiUrl } = live ? await fromStore(servers, chronicle.name) : {};

  const ui = { ...servers.values, temporalUiUrl: servers.values.temporalUiUrl ?? temporalUiUrl };
  const explanation = { ...explain(chronicle, beat), url: workflowUrl(ui, recording.workflowId) };
  if (json) printJson(withReadableTimes(explanation));
  else printLines(showExplanation(explanation, live, painterFor()));
  if (live && recording.runs.length === runs && recording.runs[0]?.continuedFrom)
    note(`There were earlier runs than these ${runs}. Raise --runs to see those that Temporal still keeps.`);
}
