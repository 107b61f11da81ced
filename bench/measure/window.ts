import { createReadStream, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { until } from '../progress.js';
import type { Wave, Window } from '../results.js';
import type { Rig } from '../rig.js';
import { Scrape } from './scrape.js';
import { startUsage } from './usage.js';

async function hubWritesBetween(auditLogPath: string, start: number, end: number): Promise<number> {
  let writes = 0;
  for await (const line of createInterface(createReadStream(auditLogPath, { start, end })))
    if (line.includes('"user":{"username":"hub"')) writes += 1;
  return writes;
}

/** Starts a window, which the returned function ends. Scrapes cost CPU, so they lie outside. */
export async function startWindow(rig: Rig): Promise<() => Promise<Window>> {
  const { auditLogPath } = rig.stack.kubernetes;
  const { metricsUrl } = rig.stack.temporal;
  const temporalBefore = await Scrape.of(metricsUrl);
  const hubBefore = await rig.hubMetrics();
  const auditStart = statSync(auditLogPath).size;
  const finish = startUsage(() => rig.pids(), rig.agents.pid);

  return async () => {
    const usage = finish();
    const auditEnd = statSync(auditLogPath).size;
    const hub = (await rig.hubMetrics()).since(hubBefore);
    const temporal = (await Scrape.of(metricsUrl)).since(temporalBefore);
    return {
      usage,
      beats: hub.total('rollcall_beats_total'),
      signals: hub.by('rollcall_signals_total', 'why'),
      witnessQuestions: rig.witness && hub.total('rollcall_witness_questions_total'),
      kubernetesWrites: await hubWritesBetween(auditLogPath, auditStart, auditEnd),
      temporal: {
        actions: temporal.total('action'),
        databaseCalls: temporal.total('persistence_requests'),
        throttled: temporal.total('service_errors_resource_exhausted'),
      },
    };
  };
}

/** Waits for the whole fleet to take a status, and ends the window then or at the limit. */
export async function awaitWave(
  rig: Rig,
  status: 'True' | 'Unknown',
  limitMs: number,
  finish: () => Promise<Window>,
): Promise<Wave> {
  const of = rig.names.length;
  const count = (): number => (rig.pids(), rig.observer.counts[status]);
  await until(
    () => count() >= of,
    limitMs,
    () => `${count()} of ${of} ${status === 'True' ? 'Ready' : status}`,
  );
  return { reached: count(), of, ...(await finish()) };
}
