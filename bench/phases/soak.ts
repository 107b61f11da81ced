import { randomBytes } from 'node:crypto';
import { clusterResource } from '../../platforms/native/crd.js';
import { percentile } from '../measure/stats.js';
import { memoryMiB } from '../measure/usage.js';
import { pick } from '../names.js';
import { inParallel } from '../pacing.js';
import { until } from '../progress.js';
import { patient, type Rig } from '../rig.js';

export interface Soak {
  spanMs: number;
  /** The hub's size, at even steps. */
  rssMiB: number[];
  /** Medians of the second and the last third. In the first, caches are still filling. */
  middleMiB: number;
  lastMiB: number;
  deaths: number;
  joins: number;
  leaves: number;
  wrongVerdicts: number;
}

const samples = 120;
const guestPrefix = 'guest-';

/** Clusters die and return, and guests join and leave. `keep` is given the figures as they grow. */
export async function soak(rig: Rig, keep: (figures: Soak) => void): Promise<void> {
  await rig.settle();
  const { observer, options } = rig;
  const counts = { deaths: 0, joins: 0, leaves: 0 };
  const guests = observer.names().filter((name) => name.startsWith(guestPrefix));
  const wrongBefore = observer.wrongVerdicts;
  const rssMiB: number[] = [];
  const startMs = performance.now();
  let steps = 0;

  async function leave(name: string): Promise<void> {
    await rig.kube.delete({ resource: clusterResource, name }, patient);
    await rig.kill([name]);
    counts.leaves += 1;
  }
  const dying = (): string[] => [...observer.dead].filter((name) => !name.startsWith(guestPrefix));

  async function churn(): Promise<void> {
    await rig.revive(dying().filter((name) => observer.since(name, 'Unknown') !== undefined));
    const victims = pick(rig.names, 1).filter((name) => !observer.dead.has(name) && observer.since(name, 'True'));
    if (dying().length < rig.size / 4) {
      await rig.kill(victims);
      counts.deaths += victims.length;
    }
    if (steps++ % 5 !== 0) return;
    const guest = guestPrefix + randomBytes(4).toString('hex');
    await rig.create(guest);
    await rig.revive([guest]);
    counts.joins += 1;
    if (guests.push(guest) > 3) await leave(guests.shift() as string);
  }

  function figures(): Soak {
    const third = rssMiB.length / 3;
    const median = (from: number): number => percentile(rssMiB.slice(from * third, (from + 1) * third), 0.5) ?? 0;
    const [spanMs, wrongVerdicts] = [performance.now() - startMs, observer.wrongVerdicts - wrongBefore];
    return { spanMs, rssMiB, middleMiB: median(1), lastMiB: median(2), ...counts, wrongVerdicts };
  }

  async function step(): Promise<boolean> {
    await churn();
    if (performance.now() - startMs < (rssMiB.length * options.soakMs) / samples) return false;
    if (rssMiB.push(memoryMiB(rig.pids().rollcall)) % 10 === 0) keep(figures());
    return false;
  }
  const state = (): string => `the hub is at ${rssMiB.at(-1)?.toFixed(0)} MiB after ${counts.deaths} deaths`;
  await until(step, options.soakMs, state, options.timings.graceMs / 20);
  keep(figures());

  await rig.revive(dying());
  await inParallel(guests, 4, leave);
  const gone = (): boolean => !observer.names().some((name) => name.startsWith(guestPrefix));
  await until(gone, 60_000, () => 'waiting for the guests to leave', 500);
}
