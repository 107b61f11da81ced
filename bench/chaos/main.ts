import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { addSettingFlags, readSettings } from '../../cli/settings/read.js';
import { number } from '../../cli/settings/types.js';
import { connectKubernetes, type Kube } from '../../clients/kubernetes/client.js';
import { sleep } from '../../clients/waiting.js';
import { clusterCrd, clusterResource as resource } from '../../platforms/native/crd.js';
import { installCrds } from '../../sandbox/rollcall.js';
import { ChaosAgent } from './agent.js';
import { type ClusterObject, readVersions, versionOf } from './audit.js';
import { check, isEvicted, violationKinds } from './checker.js';
import { type Rig, startRig } from './rig.js';
import { schedule, seeded } from './schedule.js';

const whole = (min: number, max: number): ReturnType<typeof number> => number({ min, max, integer: true });
const table = {
  seed: { type: whole(0, 2 ** 31), help: 'Repeats a schedule.', default: String(Date.now() % 100_000) },
  faults: { type: whole(1, 1_000), help: 'At least this many faults.', default: '50' },
  clusters: { type: whole(4, 1_000), help: 'The size of the fleet.', default: '200' },
  natsNodes: {
    type: whole(1, 5),
    help: "With more than one, each fault of NATS hits the stream's leader.",
    default: '1',
  },
};
const keys = ['seed', 'faults', 'clusters', 'natsNodes'] as const;
const options = readSettings(addSettingFlags(new Command('npm run chaos --'), table, keys).parse(), table, keys, {});

const intervalMs = 1_500;
const timings = { graceMs: 8_000, evictionDelayMs: 8_000, failureThresholdMs: 3_000 };
const hubFlags = {
  heartbeatInterval: `${intervalMs}ms`,
  gracePeriod: `${timings.graceMs}ms`,
  evictionDelay: `${timings.evictionDelayMs}ms`,
  failureThreshold: `${timings.failureThresholdMs}ms`,
  evictionsPerMinute: 120,
};

const say = (line: string): void => console.error(`${new Date().toISOString().slice(11, 23)} ${line}`);
const listClusters = async (kube: Kube): Promise<ClusterObject[]> => (await kube.list(resource)).items;

/** Waits, within a bound, until each object shows what its agent is doing now. */
async function settle(kube: Kube, agents: ChaosAgent[]): Promise<void> {
  const isDown = new Map(
    agents.map(({ name, truth }) => [name, () => truth.spells.some(({ untilMs }) => untilMs === undefined)]),
  );
  for (const endMs = Date.now() + 180_000; Date.now() < endMs; await sleep(2_000)) {
    const objects = await listClusters(kube).catch(() => undefined);
    const settled = objects?.every((object) => {
      const version = versionOf(object, 0);
      const clean = version.status === 'True' && !version.taints.some((key) => key.startsWith('rollcall.dev/'));
      return isDown.get(object.metadata.name)?.() ? isEvicted(version) : clean;
    });
    if (settled) return;
  }
}

/** Another writer, which adds taints to the very clusters whose taints the hub is about to change. */
async function addForeignTaints(kube: Kube, agents: ChaosAgent[], signal: AbortSignal): Promise<void> {
  const random = seeded(options.seed);
  for (let count = 0; !signal.aborted; await sleep(300, signal)) {
    const troubled = agents.filter(({ truth }) => truth.spells.some(({ fromMs }) => Date.now() - fromMs < 45_000));
    const agent = troubled[random(troubled.length)];
    if (!agent) continue;
    const ref = { resource, name: agent.name };
    const key = `example.com/foreign-${count++}`;
    try {
      const { metadata, spec } = (await kube.get(ref)) as ClusterObject;
      const taints = [...(spec?.taints ?? []), { key, effect: 'NoSchedule' }];
      const written = await kube.patch(ref, {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec: { taints },
      });
      agent.truth.foreignTaints.push({ key, version: Number(written.metadata.resourceVersion) });
    } catch {
      // Only a taint that the server confirmed must survive.
    }
  }
}

async function play(rig: Rig, agents: ChaosAgent[]): Promise<string[]> {
  const inflicted: string[] = [];
  const mishaps: Promise<unknown>[] = [];
  for (const round of schedule(options.seed, options.faults, options.clusters)) {
    for (const { cluster, kind, afterMs, forMs } of round.mishaps)
      mishaps.push(sleep(afterMs).then(() => agents[cluster]?.suffer(kind, forMs)));
    const faults = round.faults.map(async (fault) => {
      await sleep(fault.afterMs);
      say(`${fault.kind} ${fault.target} for ${(fault.forMs / 1000).toFixed(1)} s`);
      inflicted.push(await rig.inflict(fault));
    });
    await Promise.all(faults);
    say(`healed: ${inflicted.length} of ${options.faults} faults`);
    await sleep(round.calmMs);
  }
  await Promise.all(mishaps);
  return inflicted;
}

const dir = await mkdtemp(join(tmpdir(), 'rollcall-chaos-'));
say(
  `seed ${options.seed}: ${options.clusters} clusters, 2 hub replicas, ${options.natsNodes} NATS node(s); logs in ${dir}`,
);
const rig = await startRig(dir, options.natsNodes);
const kube = await connectKubernetes({ kubeconfig: rig.kubeconfig });
await installCrds(kube, [clusterCrd]);
await rig.startHubs(hubFlags);

const agents = Array.from(
  { length: options.clusters },
  (_, index) => new ChaosAgent(`cluster-${index}`, rig.natsUrl, intervalMs),
);
for (const [index, agent] of agents.entries()) {
  const labels = { 'topology.kubernetes.io/region': `region-${index % 4}` };
  await kube.create(resource, { metadata: { name: agent.name, labels } }, { timeoutMs: 30_000 });
  await agent.start();
}
await settle(kube, agents);
say('enrolled');

const tainting = new AbortController();
const tainted = addForeignTaints(kube, agents, tainting.signal);
const inflicted = await play(rig, agents);
tainting.abort();
await tainted;
say('waiting for the last verdicts');
await settle(kube, agents);

const versions = await readVersions(dir, await listClusters(kube));
for (const agent of agents) agent.stop();
await rig.stop();

const violations = agents.flatMap(({ name, truth }) =>
  check(truth, versions.get(name) ?? [], timings).map((found) => ({ name, ...found })),
);
const histories = [...versions.values()];
const spells = agents.flatMap(({ truth }) => truth.spells);
const tally = (names: string[]): object =>
  Object.fromEntries([...new Set(names)].sort().map((name) => [name, names.filter((each) => each === name).length]));
const result = {
  ...options,
  faults: inflicted.length,
  faultsByKind: tally(inflicted),
  mishaps: tally(spells.map(({ kind, untilMs }) => `${kind} ${untilMs === undefined ? 'for good' : 'for a while'}`)),
  calledNotReady: histories.filter((list) => list.some(({ status }) => status === 'Unknown' || status === 'False'))
    .length,
  evicted: histories.filter((list) => list.some(isEvicted)).length,
  foreignTaints: agents.flatMap(({ truth }) => truth.foreignTaints).length,
  hubCrashes: rig.crashes,
  violations: Object.fromEntries(
    violationKinds.map((kind) => [kind, violations.filter((found) => found.kind === kind).length]),
  ),
};
console.log(JSON.stringify(result, null, 2));
for (const { name, kind, detail } of violations) say(`${kind}: ${name} ${detail}`);

const clean = violations.length === 0 && rig.crashes.length === 0;
if (clean) await rm(dir, { recursive: true, force: true });
else await writeFile(join(dir, 'truth.json'), JSON.stringify(agents.map(({ name, truth }) => ({ name, ...truth }))));
say(clean ? 'every promise held' : `FAILED. Repeat the schedule with --seed ${options.seed}; the logs are in ${dir}`);
process.exit(clean ? 0 : 1);
