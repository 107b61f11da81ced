import { mkdir, rm } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { formatDuration } from '../../domain/text/duration.js';
import { startKubernetes } from '../../sandbox/servers/kubernetes.js';
import { type Child, startChild } from '../child.js';
import type { Renewals, Renewers } from '../load/renewers.js';
import { Observer } from '../measure/observer.js';
import { cores, startUsage, type Usage } from '../measure/usage.js';
import { timeVerdicts, type Verdicts, type Watched } from '../measure/verdicts.js';
import { fleetNames } from '../names.js';
import type { Options } from '../options.js';
import { batches } from '../pacing.js';
import { pass, say } from '../progress.js';
import { pidsOf } from '../rig.js';
import { nodes } from './resources.js';
import { nextSize, type Trial } from './size.js';

export interface PeerWindow extends Renewals {
  usage: Usage;
  held: boolean;
}

export interface Peer {
  size: number;
  trials: Trial[];
  controllerArgs: string[];
  readAndUpdate: PeerWindow;
  updateOnly: PeerWindow;
  scattered?: Verdicts;
  burst?: Verdicts;
}

/** Its default limit of 20 requests a second would hold 500 verdicts back for over a minute. */
const controllerArgsFor = ({ timings: { graceMs } }: Options): string[] => [
  `--node-monitor-grace-period=${formatDuration(graceMs)}`,
  // The default, 5 s, at the default grace period.
  `--node-monitor-period=${formatDuration(Math.round(graceMs / 8))}`,
  '--kube-api-qps=2000',
  '--kube-api-burst=4000',
];

/** Runs the peer on servers of its own. `keep` is given the figures as they grow. */
export async function peer(options: Options, stateDir: string, keep: (figures: Peer) => void): Promise<void> {
  const dir = join(stateDir, `peer-${process.pid}`);
  await mkdir(dir, { recursive: true });
  const controllerArgs = controllerArgsFor(options);
  const controllers = ['node-lifecycle-controller'];
  const server = await startKubernetes({ dir, controllers, controllerManagerArgs: controllerArgs, onProgress: say });
  const load = startChild<Renewers>(new URL('../load/renewers.js', import.meta.url));
  const kube = await connectKubernetes({ kubeconfig: server.kubeconfigPath });
  let observer: Observer | undefined;
  try {
    const { apiServer, etcd, controllerManager } = server;
    if (!controllerManager) throw new Error('The peer needs kube-controller-manager');
    await load.call('configure', server.kubeconfigPath, options.timings);
    const measure = (ms: number): Promise<PeerWindow> =>
      measureWindow(load, pidsOf({ apiServer, etcd, controllerManager }), ms, options);
    const { names, trials } = await findSize(load, measure, options);

    say(`  the peer runs at ${names.length}`);
    const readAndUpdate = await measure(options.windowMs / 2);
    await load.call('readFirst', false);
    const updateOnly = await measure(options.windowMs / 2);
    await load.call('readFirst', true);
    const figures: Peer = { size: names.length, trials, controllerArgs, readAndUpdate, updateOnly };
    keep(figures);

    const { dead } = (observer = await Observer.start(kube, nodes));
    const watched: Watched = {
      names,
      observer,
      kill: (victims) => (victims.forEach((name) => dead.add(name)), load.call('stop', victims)),
      // They stay Unknown, since no kubelet reports for them, but their renewals are part of the load again.
      revive: (victims) => load.call('start', victims),
      lastBeatMs: (name) => load.call('lastBeatMs', name),
    };
    figures.scattered = await timeVerdicts(watched, 'scattered', options);
    figures.burst = await timeVerdicts(watched, 'burst', options);
    keep(figures);
  } finally {
    await Promise.all([observer?.stop(), load.stop()]);
    kube.close();
    await server.stop();
    await rm(join(dir, 'etcd'), { recursive: true, force: true });
  }
}

/** It holds while no renewal fails, and 99% are stored within a fifth of an interval of when they were due. */
async function measureWindow(
  load: Child<Renewers>,
  pids: Record<string, number>,
  ms: number,
  { timings }: Options,
): Promise<PeerWindow> {
  await load.call('tally');
  const finish = startUsage(pids, load.pid);
  await pass(ms, 'measuring the peer');
  const renewals = await load.call('tally');
  const held = renewals.failures === 0 && renewals.p99DelayMs <= timings.intervalMs / 5;
  return { ...renewals, usage: finish(), held };
}

async function findSize(
  load: Child<Renewers>,
  measure: (ms: number) => Promise<PeerWindow>,
  { peerClusters, clusters, timings }: Options,
): Promise<{ names: string[]; trials: Trial[] }> {
  let names: string[] = [];
  async function resize(size: number): Promise<void> {
    if (size === names.length) return;
    const wanted = fleetNames(size);
    say(`  bringing the peer to ${size}`);
    for (const batch of batches(wanted.slice(names.length))) await load.call('join', batch);
    for (const batch of batches(names.slice(size))) await load.call('leave', batch);
    names = wanted;
    await pass(timings.intervalMs, 'letting the peer settle');
  }

  const trials: Trial[] = [];
  for (let size; !peerClusters && (size = nextSize(trials, clusters)) !== undefined;) {
    await resize(size);
    const { held, usage, p99DelayMs } = await measure(1.25 * timings.intervalMs);
    trials.push({ size, held, busyShare: (cores(usage) + usage.loadCores) / availableParallelism() });
    say(
      `  ${size} ${held ? 'holds' : 'falls behind'}: ${cores(usage).toFixed(2)} cores, p99 ${p99DelayMs | 0} ms late`,
    );
  }
  const held = trials.filter((trial) => trial.held).map(({ size }) => size);
  await resize(peerClusters ?? (held.length > 0 ? Math.max(...held) : names.length));
  return { names, trials };
}
