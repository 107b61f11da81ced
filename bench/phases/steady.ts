import { checkpointPeriodMs } from '../../domain/relay/checkpoint.js';
import { type Profile, profileDuring } from '../measure/profile.js';
import { cores, memoryMiB, startUsage } from '../measure/usage.js';
import { pass } from '../progress.js';
import type { Rig } from '../rig.js';
import { measureRenewal, type Renewal } from './renewal.js';
import { measureWindow, type Window } from './window.js';

export interface Steady extends Window {
  connectionPerAgent: boolean;
  /** The window's fair share, to compare with `signals.checkpoint`. */
  checkpointsDue: number;
  hubPeakMiB: number;
  renewal?: Renewal;
  profile?: Profile;
}

const mostWarmUpSlices = 9;
const busyTemporalCores = 0.2;

/** The servers go on working for a while after an enrolment or a start, so this waits until their load stops falling. */
async function warmUp(rig: Rig): Promise<void> {
  for (let slices = 0, lastCores = Infinity; slices < mostWarmUpSlices; slices++) {
    const finish = startUsage(rig.pids(), rig.agents.pid);
    await pass(rig.options.windowMs / 6, 'warming up');
    const usage = finish();
    const level = slices >= 2 && cores(usage) > 0.9 * lastCores;
    if (level && (usage.cpuMs.temporal ?? 0) < busyTemporalCores * usage.spanMs) return;
    lastCores = cores(usage);
  }
}

async function healthyWindow(rig: Rig): Promise<Steady> {
  await rig.settle();
  await warmUp(rig);
  const window = await measureWindow(rig, rig.options.steadyMs);
  return {
    ...window,
    connectionPerAgent: rig.connectionPerAgent,
    checkpointsDue: (rig.size * window.usage.spanMs) / checkpointPeriodMs('auto', rig.size),
    hubPeakMiB: memoryMiB(rig.pids().rollcall, 'VmHWM'),
  };
}

/** `keep` is given the figures as they grow. */
export async function steady(rig: Rig, keep: (figures: Steady) => void): Promise<void> {
  const figures = await healthyWindow(rig);
  keep(figures);
  figures.renewal = await measureRenewal(rig, figures);
  // Profiling costs CPU, so it has a window of its own.
  const target = { pid: rig.pids().rollcall, name: `steady-${rig.size}` };
  figures.profile = await profileDuring(rig.options, target, () => pass(rig.options.windowMs / 4, 'profiling'));
  keep(figures);
}

export async function connections(rig: Rig): Promise<Steady> {
  await rig.begin();
  if (rig.connectionPerAgent) return healthyWindow(rig);
  await rig.startAgents(true);
  const figures = await healthyWindow(rig);
  await rig.startAgents(false);
  return figures;
}
