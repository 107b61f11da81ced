import { clusterResource } from '../../platforms/native/crd.js';
import { memoryMiB } from '../measure/usage.js';
import { pick } from '../names.js';
import { until } from '../progress.js';
import type { Figures } from '../results.js';
import { patient, type Rig } from '../rig.js';

/** Clusters die and return, and guests join and leave. The hub's size is read at each step. */
export async function soak(rig: Rig, figures: Figures): Promise<void> {
  const { observer, options } = rig;
  const soaked = (figures.soak = { spanMs: 0, rssMiB: [] as number[], deaths: 0, joins: 0 });
  const dying = new Set<string>();
  const guests: string[] = [];
  const startMs = performance.now();

  async function dieAndReturn(): Promise<void> {
    const judged = [...dying].filter((name) => observer.since(name, 'Unknown'));
    for (const name of judged) dying.delete(name);
    await rig.revive(judged);
    const [victim = ''] = pick(rig.names, 1);
    if (dying.has(victim) || !observer.since(victim, 'True') || dying.size >= rig.names.length / 4) return;
    dying.add(victim);
    await rig.kill([victim]);
    soaked.deaths += 1;
  }

  async function joinAndLeave(): Promise<void> {
    const guest = `guest-${soaked.joins++}`;
    await rig.create(guest);
    await rig.revive([guest]);
    if (guests.push(guest) <= 3) return;
    const name = guests.shift() as string;
    await rig.kube.delete({ resource: clusterResource, name }, patient);
    await rig.kill([name]);
  }

  async function step(): Promise<boolean> {
    await dieAndReturn();
    if (soaked.rssMiB.length % 5 === 0) await joinAndLeave();
    soaked.rssMiB.push(Math.round(memoryMiB(rig.pids().rollcall)));
    soaked.spanMs = performance.now() - startMs;
    return false;
  }
  const state = (): string => `the hub is at ${soaked.rssMiB.at(-1)} MiB after ${soaked.deaths} deaths`;
  await until(step, options.soakMs, state, options.timings.graceMs / 20);
}
