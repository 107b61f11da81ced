import { pass, until } from '../progress.js';
import type { Figures } from '../results.js';
import { isRelaying, type Rig } from '../rig.js';

/** From SIGKILL until the new process hears and holds the pulse. Its signals are counted until any verdict would be due. */
export async function restart(rig: Rig, figures: Figures): Promise<void> {
  const { timings, limitMs } = rig.options;
  const startMs = performance.now();
  await rig.hub?.process.kill();
  await rig.hub?.process.start();
  const relaying = async (): Promise<boolean> => isRelaying(await rig.hubMetrics());
  if (!(await until(relaying, limitMs, () => 'waiting for the hub to hear', 250)))
    throw new Error('The hub did not hear within --limit');
  const readyMs = performance.now() - startMs;

  await pass(timings.graceMs + timings.intervalMs, 'counting signals');
  figures.restart = { readyMs, signals: (await rig.hubMetrics()).total('rollcall_signals_total') };
}
