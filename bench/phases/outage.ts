import { profiled } from '../measure/profile.js';
import { awaitWave, startWindow } from '../measure/window.js';
import { until } from '../progress.js';
import type { Figures, Wave } from '../results.js';
import type { Rig } from '../rig.js';

async function isRestrained(rig: Rig): Promise<boolean> {
  const metrics = await rig.hubMetrics();
  return metrics.total('rollcall_braked') + metrics.total('rollcall_incident_clusters') > 0;
}

export async function outage(rig: Rig, figures: Figures): Promise<void> {
  const { observer, names } = rig;
  const { timings, limitMs } = rig.options;
  const free = async (): Promise<boolean> => !(await isRestrained(rig));
  if (!(await until(free, limitMs, () => 'waiting for an earlier incident to end', 1_000)))
    throw new Error('The brake was on before the outage');

  const wave = (name: string, status: 'True' | 'Unknown', cause: () => Promise<void>): Promise<Wave> =>
    profiled(rig, name, async () => {
      const finish = await startWindow(rig);
      await cause();
      return awaitWave(rig, status, limitMs, finish);
    });

  let startMs = 0;
  let brakeMs: number | undefined;
  figures.silence = await wave('silence', 'Unknown', async () => {
    startMs = Date.now();
    await rig.kill(names);
    // The time is that of the answer which showed it, so it is never too early.
    const seen = async (): Promise<boolean> => {
      if (await isRestrained(rig)) brakeMs = Date.now() - startMs;
      return brakeMs !== undefined || observer.counts.Unknown >= names.length;
    };
    await until(seen, limitMs, () => 'waiting for the brake', timings.graceMs / 40);
  });
  const firstMs = names.reduce((ms, name) => Math.min(ms, observer.since(name, 'Unknown') ?? ms), Infinity);
  figures.restraint = { brakeMs, firstVerdictMs: firstMs < Infinity ? firstMs - startMs : undefined };

  figures.return = await wave('return', 'True', () => rig.revive(names));
  figures.evictions = observer.evicted.size;
}
