import { sum } from '../measure/stats.js';
import { profileTemporal, type TemporalProfile } from '../measure/temporal-profile.js';
import { cores } from '../measure/usage.js';
import { meanBeatGapMs } from '../options.js';
import { pass, say } from '../progress.js';
import type { Rig } from '../rig.js';
import { measureWindow, type Window } from './window.js';

export interface Step extends Window {
  /** The fleet that would beat this often. */
  asClusters: number;
  /** The fleet whose beats were all signalled. */
  signalledAsClusters: number;
  /** 95% of beats became signals, and tasks waited under a second for a worker. */
  held: boolean;
}

export interface EveryBeat {
  steps: Step[];
  /** At the last step's pace. */
  temporalProfile?: TemporalProfile;
}

const mostSteps = 6;
const stepFactor = 1.4;

/**
 * Signals every beat. The first step is the fleet at its own pace; then the same agents beat ever faster, which spares
 * an enrolment at each size. A larger fleet would also miss the worker's cache more, so the limit found is an upper one.
 */
export async function everyBeat(rig: Rig): Promise<EveryBeat> {
  const { windowMs, timings } = rig.options;
  const gapMs = meanBeatGapMs(timings);
  await rig.settle();
  await rig.startHub({ checkpointInterval: '0s' });
  await pass(2 * gapMs, "filling the worker's cache");

  const steps: Step[] = [];
  while (steps.length < mostSteps && (steps.at(-1)?.held ?? true)) {
    if (steps.length > 0) {
      await rig.agents.call('hasten', (1000 * rig.size * stepFactor ** steps.length) / gapMs);
      await pass(gapMs, 'speeding up');
    }
    const window = await measureWindow(rig, windowMs / 4);
    const { beats, signals, usage, temporal } = window;
    const signalled = sum(Object.values(signals));
    const asFleet = (count: number): number => Math.round((count * gapMs) / usage.spanMs);
    const held = signalled >= 0.95 * beats && temporal.taskWaitMs < 1_000;
    steps.push({ ...window, asClusters: asFleet(beats), signalledAsClusters: asFleet(signalled), held });
    say(`  as ${asFleet(beats)} clusters it ${held ? 'holds' : 'falls behind'}: ${cores(usage).toFixed(2)} cores`);
  }
  const temporalProfile = await profileTemporal(rig.options, rig.pids().temporal);
  await rig.agents.call('hasten', 0);
  return { steps, temporalProfile };
}
