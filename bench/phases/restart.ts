import { pass, until } from '../progress.js';
import type { Rig } from '../rig.js';

export interface Restart {
  /** From SIGKILL until the new process is ready, hears, and holds the pulse. */
  readyMs: number;
  ready: boolean;
  /** From its start until a grace period and an interval after that. */
  signals: Record<string, number>;
  wrongVerdicts: number;
}

export async function restart(rig: Rig): Promise<Restart> {
  await rig.settle();
  const { graceMs, intervalMs } = rig.options.timings;
  const wrongBefore = rig.observer.wrongVerdicts;
  const startMs = performance.now();
  await rig.hub?.process.kill();
  await rig.hub?.process.start();
  const relaying = async (): Promise<boolean> => {
    const metrics = await rig.hubMetrics();
    return metrics.total('rollcall_relay_active') === 1 && metrics.total('rollcall_deaf') === 0;
  };
  const ready = await until(relaying, 60_000, () => 'waiting for the hub to hear', 200);
  const readyMs = performance.now() - startMs;

  await pass(graceMs + intervalMs, 'counting signals');
  const signals = (await rig.hubMetrics()).by('rollcall_signals_total', 'why');
  return { readyMs, ready, signals, wrongVerdicts: rig.observer.wrongVerdicts - wrongBefore };
}
