import { JournalStream } from '../../clients/journal.js';
import type { NatsSettings } from '../../clients/nats.js';
import type { TemporalSettings } from '../../clients/temporal.js';
import { describeError } from '../../clients/waiting.js';
import type { ClosedIncident, PastView, WhatIfView } from '../../console/api.js';
import { Latest } from '../../console/latest.js';
import { pastView } from '../../console/past.js';
import type { Chronicle } from '../../domain/history/entries.js';
import { explain } from '../../domain/history/explain.js';
import { addDifference, noDifference } from '../../domain/history/outages.js';
import { whatIf } from '../../domain/history/what-if.js';
import { journalSubjects, ofKind } from '../../domain/journal/records.js';
import { clusterWorkflowId } from '../../domain/protocol/names.js';
import { chronicleOf } from '../../reports/history/chronicle.js';
import { readPresent } from '../../reports/history/present.js';
import { fetchRecording } from '../../reports/history/server.js';
import { type Servers, withServers } from '../connect.js';
import { parseOtherSettings } from '../history/other-settings.js';
import { usualRuns } from '../history/runs-flag.js';

const mostKept = 16;
const mostIncidents = 50;

/** Clusters' pasts. The histories of the last few are kept, so that what-if can follow a slider. */
export class Pasts {
  private readonly histories = new Map<string, Latest<Chronicle>>();

  constructor(private readonly values: NatsSettings & TemporalSettings) {}

  /** Either of Temporal and the journal is enough. */
  async read(cluster: string): Promise<PastView> {
    const warnings: string[] = [];
    const noJournal = (error: unknown): undefined =>
      void warnings.push(`The journal cannot be read. ${describeError(error)}`);
    const noHistory = (error: unknown): undefined =>
      void warnings.push(`What-if and the details need Temporal's history. ${describeError(error)}`);
    const [chronicle, present] = await Promise.all([
      this.historyOf(cluster).catch(noHistory),
      withServers(this.values, async (servers) => readPresent(await servers.store(), cluster, noJournal)).catch(
        noJournal,
      ),
    ]);
    const history = chronicle && explain(chronicle, present);
    return { ...pastView(history, present?.past), warnings: [...warnings, ...(history?.missing ?? [])] };
  }

  async whatIf(cluster: string, settings: string[]): Promise<WhatIfView> {
    const { policy } = parseOtherSettings(settings);
    const result = whatIf(await this.historyOf(cluster), policy);
    return { ...result, difference: addDifference(noDifference(), result.actual, result.other) };
  }

  private async historyOf(cluster: string): Promise<Chronicle> {
    const fetch = (): Promise<Chronicle> =>
      withServers(this.values, async (servers) => {
        const recording = await fetchRecording(await servers.temporal(), clusterWorkflowId(cluster), usualRuns);
        if (!recording) throw new Error(`Namespace ${this.values.temporalNamespace} has no workflow for ${cluster}.`);
        return chronicleOf(recording);
      });
    const history = this.histories.get(cluster) ?? new Latest(fetch);
    this.histories.delete(cluster);
    this.histories.set(cluster, history);
    for (const oldest of [...this.histories.keys()].slice(0, -mostKept)) this.histories.delete(oldest);

    const { value, problem } = await history.get();
    if (!value || problem !== undefined) throw new Error(problem ?? 'It is still being read.');
    return value;
  }
}

/** The newest first. */
export async function readClosedIncidents(servers: Servers<NatsSettings>): Promise<ClosedIncident[]> {
  const stream = new JournalStream(await servers.store());
  const { written = [] } = (await stream.info()) ? await stream.read(journalSubjects.incidents, 'all') : {};
  const records = ofKind(
    written.flatMap(({ record }) => record ?? []),
    'incident',
  );
  const closings = new Map(records.filter(({ open }) => !open).map((record) => [record.id, record]));
  return [...closings.values()]
    .slice(-mostIncidents)
    .reverse()
    .map(({ id, atMs, why }) => {
      const opening = records.find((each) => each.id === id && each.open);
      return { id, openedMs: opening?.atMs, why: opening?.why, closedMs: atMs, ending: why };
    });
}
