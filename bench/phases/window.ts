import { createReadStream, statSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { type TemporalWork, temporalWork } from '../measure/temporal.js';
import { startUsage, type Usage } from '../measure/usage.js';
import { pass } from '../progress.js';
import type { Rig } from '../rig.js';

export interface Window {
  usage: Usage;
  beats: number;
  signals: Record<string, number>;
  /** Requests by the hub to write anything, by the API server's audit log. */
  kubernetesWrites: number;
  wrongVerdicts: number;
  temporal: TemporalWork;
}

async function hubWritesFrom(auditLogPath: string, start: number): Promise<number> {
  const lines = (await text(createReadStream(auditLogPath, { start }))).split('\n');
  return lines.filter((line) => line.includes('"user":{"username":"hub"')).length;
}

/** What the hub side does during `work`, or in so many milliseconds. Scrapes cost CPU, so they lie outside. */
export async function measureWindow(rig: Rig, work: number | (() => Promise<void>)): Promise<Window> {
  const { auditLogPath } = rig.stack.kubernetes;
  const auditStart = statSync(auditLogPath).size;
  const wrongBefore = rig.observer.wrongVerdicts;
  const temporalBefore = await rig.temporalMetrics();
  const hubBefore = await rig.hubMetrics();
  const finish = startUsage(rig.pids(), rig.agents.pid);

  await (typeof work === 'number' ? pass(work, 'measuring') : work());

  rig.pids();
  const usage = finish();
  const hub = (await rig.hubMetrics()).since(hubBefore);
  return {
    usage,
    beats: hub.total('rollcall_beats_total'),
    signals: hub.by('rollcall_signals_total', 'why'),
    temporal: temporalWork((await rig.temporalMetrics()).since(temporalBefore)),
    kubernetesWrites: await hubWritesFrom(auditLogPath, auditStart),
    wrongVerdicts: rig.observer.wrongVerdicts - wrongBefore,
  };
}
