import { type Profile, profileDuring } from '../measure/profile.js';
import { profileTemporal, type TemporalProfile } from '../measure/temporal-profile.js';
import { countersCaughtUp, type TemporalWork, temporalWork } from '../measure/temporal.js';
import { memoryMiB, startUsage, type Usage } from '../measure/usage.js';
import { type Lag, lagOf, type Lags, summariseLags } from '../measure/verdicts.js';
import { pick } from '../names.js';
import { say, until } from '../progress.js';
import type { Rig } from '../rig.js';

export interface Enrol {
  /** Clusters that had been Ready when the wait ended. */
  enrolled: number;
  /** From the start of the hub, with the cluster objects already there. */
  tookMs: number;
  /** Of deaths whose deadline came during the enrolment. Absent if it was too short for one. */
  verdicts?: Lags;
  wrongVerdicts: number;
  hubPeakMiB: number;
  usage: Usage;
  temporal: TemporalWork;
  signals: Record<string, number>;
  profile?: Profile;
  temporalProfile?: TemporalProfile;
}

/** Undefined for a kept fleet, whose first enrolment is over. */
export async function enrol(rig: Rig): Promise<Enrol | undefined> {
  const { observer, size, options } = rig;
  const { graceMs } = options.timings;
  if (observer.everReady.size > 0) return void say('  this fleet was enrolled before, so there is nothing to measure');

  const temporalBefore = await rig.temporalMetrics();
  const startMs = Date.now();
  await rig.begin();
  const finish = startUsage(rig.pids(), rig.agents.pid);

  const lags: Lag[] = [];
  const dying = new Set<string>();
  let killedAtMs = 0;
  async function done(): Promise<boolean> {
    rig.pids();
    for (const name of dying) {
      if (observer.since(name, 'Unknown') === undefined) continue;
      dying.delete(name);
      lags.push(await lagOf(rig, name, graceMs));
      await rig.revive([name]);
    }
    if (Date.now() - killedAtMs >= graceMs / 10 && dying.size < observer.everReady.size / 4) {
      killedAtMs = Date.now();
      const ready = [...observer.everReady].filter((name) => !dying.has(name) && observer.since(name, 'True'));
      const victims = pick(ready, 1);
      victims.forEach((name) => dying.add(name));
      await rig.kill(victims);
    }
    return observer.everReady.size >= size;
  }
  const state = (): string => {
    const perSecond = (1000 * observer.everReady.size) / (Date.now() - startMs);
    const worstMs = summariseLags(lags)?.maxMs ?? 0;
    return `${observer.everReady.size} of ${size} enrolled, ${perSecond.toFixed(1)} a second; worst verdict ${worstMs} ms`;
  };
  // The phases that follow need the fleet, so giving up early would save nothing.
  const wait = (ms: number): Promise<boolean> =>
    until(done, Math.min(ms, startMs + 2 * options.limitMs - Date.now()), state, 250);

  if (options.profile) await wait(graceMs);
  const target = { pid: rig.pids().rollcall, name: `enrol-${size}` };
  const profile = await profileDuring(options, target, () => wait(options.windowMs / 4));
  const profiling = profileTemporal(options, rig.pids().temporal).then((parts) => ({ parts, endMs: Date.now() }));
  await wait(Infinity);
  const [endMs, enrolled, usage] = [Date.now(), observer.everReady.size, finish()];

  for (const name of dying) {
    if ((await lagOf(rig, name, graceMs)).deadlineMs >= endMs) continue;
    const judged = (): boolean => observer.since(name, 'Unknown') !== undefined;
    await until(judged, endMs + graceMs - Date.now(), () => 'waiting for the last verdicts');
    lags.push(await lagOf(rig, name, graceMs));
  }
  const { wrongVerdicts } = observer;
  await rig.revive([...dying]);
  const profiled = await profiling;
  await countersCaughtUp(rig.stack.temporal);
  return {
    enrolled,
    tookMs: endMs - startMs,
    verdicts: summariseLags(lags),
    wrongVerdicts,
    hubPeakMiB: memoryMiB(target.pid, 'VmHWM'),
    usage,
    temporal: temporalWork((await rig.temporalMetrics()).since(temporalBefore)),
    signals: (await rig.hubMetrics()).by('rollcall_signals_total', 'why'),
    profile,
    // A small fleet is enrolled before the profile ends, which then shows an idle server.
    temporalProfile: profiled.endMs <= endMs ? profiled.parts : undefined,
  };
}
