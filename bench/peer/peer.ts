import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { formatDuration } from '../../domain/text/duration.js';
import { startKubernetes } from '../../sandbox/servers/kubernetes.js';
import { startChild } from '../child.js';
import type { Renewers } from '../load/renewers.js';
import { Observer } from '../measure/observer.js';
import { startUsage, type Usage } from '../measure/usage.js';
import { timeVerdicts, type Watched } from '../measure/verdicts.js';
import { fleetNames } from '../names.js';
import type { Options } from '../options.js';
import { batches } from '../pacing.js';
import { pass, say, until } from '../progress.js';
import type { Figures } from '../results.js';
import { pidsOf } from '../rig.js';
import { nodes } from './resources.js';

/** Its default limit of 20 requests a second would hold 500 verdicts back for over a minute. */
const controllerArgsFor = ({ timings: { graceMs } }: Options): string[] => [
  `--node-monitor-grace-period=${formatDuration(graceMs)}`,
  // The default, 5 s, at the default grace period.
  `--node-monitor-period=${formatDuration(Math.round(graceMs / 8))}`,
  '--kube-api-qps=2000',
  '--kube-api-burst=4000',
];

/** Runs the peer on servers of its own. */
export async function peer(options: Options, dir: string, figures: Figures): Promise<void> {
  const { timings, windowMs, limitMs, peerClusters: size } = options;
  const names = fleetNames(size);
  const controllers = ['node-lifecycle-controller'];
  const controllerManagerArgs = controllerArgsFor(options);
  const server = await startKubernetes({ dir, controllers, controllerManagerArgs, onProgress: say });
  const load = startChild<Renewers>(new URL('../load/renewers.js', import.meta.url));
  const kube = await connectKubernetes({ kubeconfig: server.kubeconfigPath });
  let watch: Observer | undefined;
  try {
    const { apiServer, etcd, controllerManager } = server;
    if (!controllerManager) throw new Error('The peer needs kube-controller-manager');
    const measure = (): (() => Usage) => startUsage(() => pidsOf({ apiServer, etcd, controllerManager }), load.pid);
    const observer = (watch = await Observer.start(kube, nodes));
    await load.call('configure', server.kubeconfigPath, timings);
    say(`  making ${size} Nodes and Leases`);
    for (const batch of batches(names)) await load.call('join', batch);
    figures.clusters = size;
    await pass(2 * timings.intervalMs, 'letting the peer settle');

    await load.call('tally');
    let finish = measure();
    await pass(windowMs / 3, 'measuring');
    const { renewals, failures, p99DelayMs } = await load.call('tally');
    figures.steady = { usage: finish(), beats: renewals };
    figures.renewals = { failures, p99DelayMs, held: failures === 0 && p99DelayMs <= timings.intervalMs / 5 };

    const watched: Watched = {
      names,
      observer,
      kill: (victims) => (victims.forEach((name) => observer.dead.add(name)), load.call('stop', victims)),
      revive: (victims) => load.call('revive', victims),
      lastBeatMs: (name) => load.call('lastBeatMs', name),
    };
    figures.scattered = await timeVerdicts(watched, 'scattered', options);
    await pass(timings.intervalMs, 'letting the peer settle');
    figures.wrongVerdicts = observer.wrongVerdicts;

    finish = measure();
    await watched.kill(names);
    const { counts } = observer;
    await until(
      () => counts.Unknown >= size,
      limitMs,
      () => `${counts.Unknown} of ${size} Unknown`,
    );
    figures.silence = { usage: finish(), beats: 0, reached: counts.Unknown, of: size };
  } finally {
    await Promise.all([watch?.stop(), load.stop()]);
    kube.close();
    await server.stop();
  }
}
