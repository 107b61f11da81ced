import { profiled } from '../measure/profile.js';
import { cores, startUsage } from '../measure/usage.js';
import { startWindow } from '../measure/window.js';
import { pass } from '../progress.js';
import type { Figures } from '../results.js';
import type { Rig } from '../rig.js';
import { measureRenewal } from './renewal.js';

const mostWarmUpSlices = 6;

/** The servers go on working for a while after an enrolment, so this waits until their load stops falling. */
async function warmUp(rig: Rig): Promise<void> {
  for (let slices = 0, lastCores = Infinity; slices < mostWarmUpSlices; slices++) {
    const finish = startUsage(() => rig.pids(), rig.agents.pid);
    await pass(rig.options.windowMs / 12, 'warming up');
    const usage = finish();
    const temporalIsBusy = (usage.cpuMs.temporal ?? 0) > 0.2 * usage.spanMs;
    if (cores(usage) > 0.9 * lastCores && !temporalIsBusy) return;
    lastCores = cores(usage);
  }
}

export async function steady(rig: Rig, figures: Figures): Promise<void> {
  const { windowMs, profile } = rig.options;
  await warmUp(rig);
  const finish = await startWindow(rig);
  await pass(windowMs, 'measuring');
  figures.steady = await finish();
  figures.renewalCpuMs = await measureRenewal(rig, figures.steady.usage);
  // Profiling would cost a good part of so little CPU, so it has a window of its own.
  if (profile) await profiled(rig, 'steady', () => pass(windowMs / 4, 'profiling'));
}
