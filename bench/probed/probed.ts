import { tunedHub, tunedNats, tunedTemporal } from '../../cli/embedded/tuning.js';
import { formatDuration } from '../../domain/text/duration.js';
import { type Service, startService } from '../../sandbox/rollcall.js';
import { type Stack, startStack } from '../../sandbox/servers/stack.js';
import { type Child, startChild } from '../child.js';
import { Scrape } from '../measure/scrape.js';
import { startUsage } from '../measure/usage.js';
import { fleetNames } from '../names.js';
import type { Options } from '../options.js';
import { pass, say, until } from '../progress.js';
import type { Figures, ProbedWindow } from '../results.js';
import { pidsOf } from '../rig.js';
import { createFleet } from './fleet.js';
import type { Members } from './members.js';

/** A hub on platform argocd, in its default mode, with a cluster Secret for each member. */
export async function probed(options: Options, dir: string): Promise<Figures['probed']> {
  const { probedClusters: size, timings, windowMs, limitMs } = options;
  const names = fleetNames(size);
  const stack = await startStack({ dir, nats: tunedNats, temporal: tunedTemporal, kubernetes: { controllers: [] } });
  const members = startChild<Members>(new URL('members.js', import.meta.url));
  let hub: Service | undefined;
  try {
    say(`  making ${size} cluster Secrets`);
    await createFleet(stack, names, await members.call('start'), timings);
    const flags = {
      platform: 'argocd',
      heartbeatInterval: formatDuration(timings.intervalMs),
      gracePeriod: formatDuration(timings.graceMs),
    };
    const running = (hub = await startService('hub', { name: 'hub', dir, env: { ...stack.env, ...tunedHub }, flags }));
    const calm = async (): Promise<boolean> => {
      const metrics = await scrape(running);
      const heard =
        metrics.total('rollcall_beats_total') >= size && metrics.total('rollcall_probes_deaf_clusters') === 0;
      return heard && metrics.total('rollcall_relay_queue_length') <= 2;
    };
    if (!(await until(calm, limitMs, () => 'waiting for the first probes', 2_000)))
      throw new Error(`The ${size} probed clusters did not settle within --limit`);

    async function window(hang: string[], ms: number): Promise<ProbedWindow> {
      await members.call('hang', hang);
      const measured = await measure(stack, running, members, ms);
      const answersDue = ((size - hang.length) * measured.usage.spanMs) / timings.intervalMs;
      return { ...measured, hanging: hang.length, answersDue };
    }
    const steady = await window([], windowMs / 2);
    return { steady, withHanging: await window(names.slice(0, Math.ceil(size / 20)), windowMs / 4) };
  } finally {
    await Promise.all([hub?.process.kill(), members.stop()]);
    await stack.stop();
  }
}

const scrape = ({ url }: Service): Promise<Scrape> => Scrape.of(`${url}/metrics`);

async function measure(
  { nats, temporal, kubernetes: { apiServer, etcd } }: Stack,
  hub: Service,
  members: Child<Members>,
  ms: number,
): Promise<Pick<ProbedWindow, 'usage' | 'answers' | 'newConnections'>> {
  const pids = pidsOf({ rollcall: hub.process, nats: nats.process, temporal: temporal.process, apiServer, etcd });
  const [connections, before] = [await members.call('connections'), await scrape(hub)];
  const finish = startUsage(() => pids, members.pid);
  await pass(ms, 'measuring');
  const usage = finish();
  const answers = (await scrape(hub)).since(before).by('rollcall_probes_total', 'result').alive ?? 0;
  return { usage, answers, newConnections: (await members.call('connections')) - connections };
}
