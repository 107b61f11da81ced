import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { addSettingFlags, readSettings } from '../../cli/settings/read.js';
import { choice, custom, number } from '../../cli/settings/types.js';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import { describeError, sleep } from '../../clients/waiting.js';
import { clusterCrd, clusterResource as resource } from '../../platforms/native/crd.js';
import { namespaceFor, namespaces } from '../../platforms/native/lifecycle.js';
import { installCrds } from '../../sandbox/rollcall.js';
import { type ClusterObject, readVersions, versionOf } from './audit.js';
import { checkEndings, checkSafety, endingOf, type Violation, violationKinds } from './checker.js';
import { checkHealing } from './healing.js';
import { ChaosMember } from './member.js';
import { befall, type Scene } from './mishaps.js';
import { addForeignTaints } from './objects.js';
import { approve, nameLabel, readAlerts } from './operator.js';
import { startRig } from './rig.js';
import { type Fault, type Mishap, type Round, schedule, type Upset, upsets } from './schedule.js';
import { summarise, tally } from './summary.js';
import type { Story } from './truth.js';
import { prepare } from './upsets.js';

const whole = (min: number, max: number): ReturnType<typeof number> => number({ min, max, integer: true });
const table = {
  seed: { type: whole(0, 2 ** 31), help: 'Repeats a schedule.', default: String(Date.now() % 100_000) },
  faults: {
    type: whole(1, 1_000),
    help: "At least this many faults, on the hub's side and the members'.",
    default: '200',
  },
  clusters: { type: whole(4, 1_000), help: 'The size of the fleet.', default: '100' },
  natsNodes: {
    type: whole(1, 5),
    help: "With more than one, the node that is killed or frozen is the stream's leader. With 3 or more it is isolated too.",
    default: '1',
  },
  only: {
    type: custom(`some of ${upsets.join(', ')}, with commas between`, (text) => {
      const chosen = text.split(',').flatMap((word) => choice(upsets).parse(word) ?? []);
      return chosen.length === text.split(',').length ? chosen : undefined;
    }),
    help: `Brings no fault to the hub's side but these: ${upsets.join(',')}.`,
  },
};
const keys = ['seed', 'faults', 'clusters', 'natsNodes', 'only'] as const;
const command = addSettingFlags(new Command('npm run chaos --'), table, keys).parse();
const options = readSettings(command, table, keys, {});
const possible = upsets.filter((upset) => upset !== 'isolated-node' || options.natsNodes >= 3);
if (options.only?.some((upset) => !possible.includes(upset))) command.error('isolated-node needs --nats-nodes 3.');

const intervalMs = 3_000;
/** Well under the default, so that it is often spent. */
const budgetPercent = 7;
const rules = {
  graceMs: 15_000,
  evictionDelayMs: 10_000,
  failureThresholdMs: 9_000,
  budget: Math.max(3, Math.ceil((options.clusters * budgetPercent) / 100)),
};
const hubFlags = {
  heartbeatInterval: `${intervalMs}ms`,
  gracePeriod: `${rules.graceMs}ms`,
  evictionDelay: `${rules.evictionDelayMs}ms`,
  failureThreshold: `${rules.failureThresholdMs}ms`,
  evictionsPerMinute: 120,
  evictionBudget: budgetPercent / 100,
};

const say = (line: string): void => console.error(`${new Date().toISOString().slice(11, 23)} ${line}`);
const listClusters = async ({ kube }: Scene): Promise<ClusterObject[]> =>
  (await kube.list(resource, { timeoutMs: 30_000 })).items;

/** The traits go round at different paces, so that every mix of them occurs. */
async function enrol({ rig, kube, members }: Scene, dir: string): Promise<void> {
  for (let index = 0; index < options.clusters; index++) {
    const place =
      index < options.clusters - 1
        ? { name: `cluster-${index}`, region: `region-${index % 4}`, balancer: Math.floor(index / 4) % 2 }
        : { name: 'canary', region: 'canary' };
    const traits = {
      ...place,
      hasWitness: index % 5 < 3,
      replicas: index % 3 === 0 ? 2 : 1,
      servesAnonymous: index % 7 > 1,
      death: index % 11 < 5 ? ('hang' as const) : ('drop' as const),
    };
    const natsUrl = rig.balancers[traits.balancer ?? -1]?.url ?? rig.nats.url;
    const member = new ChaosMember(traits, { natsUrl, intervalMs, dir });
    members.push(member);
    const labels = { 'topology.kubernetes.io/region': traits.region, [nameLabel]: traits.name };
    const spec = await member.start();
    await kube.create(resource, { metadata: { name: traits.name, labels }, spec }, { timeoutMs: 30_000 });
  }
}

/** Waits, within a bound, until each object fits the truth, and gives what then does not. */
async function settle(scene: Scene, { approving = false } = {}): Promise<{ endings: object; violations: Violation[] }> {
  for (const endMs = Date.now() + 180_000; ; await sleep(2_000)) {
    try {
      if (approving) await approve(scene.rig, scene.members);
      const objects = new Map(
        (await listClusters(scene)).map((object) => [object.metadata.name, versionOf(object, 0)]),
      );
      const stories = storiesOf(scene, (name) => [objects.get(name) ?? []].flat());
      const violations = checkEndings(stories, await readAlerts(scene.rig), approving);
      if (violations.length === 0 || Date.now() >= endMs)
        return { endings: tally(stories.map((story) => endingOf(story) ?? 'wrong')), violations };
    } catch (error) {
      if (Date.now() >= endMs) throw error;
    }
  }
}

const storiesOf = ({ members }: Scene, versionsOf: (name: string) => Story['versions']): Story[] =>
  members.map(({ traits: { name }, truth }) => ({ name, truth, versions: versionsOf(name) }));

async function play(scene: Scene): Promise<{ onHub: string[]; onMembers: string[]; failures: Violation[] }> {
  const failures: Violation[] = [];
  const onHub: string[] = [];
  const onMembers: string[] = [];
  const lasting = (forMs?: number): string => (forMs ? `for ${(forMs / 1000).toFixed(1)} s` : 'for good');
  async function start(mishap: Mishap): Promise<void> {
    await sleep(mishap.afterMs);
    say(`${mishap.kind}, ${lasting(mishap.forMs)}`);
    if (await befall(scene, mishap)) onMembers.push(mishap.kind);
  }
  async function inflict(fault: Fault): Promise<void> {
    await sleep(fault.afterMs);
    say(`${fault.kind} ${fault.target} ${lasting(fault.forMs)}`);
    onHub.push(await scene.rig.inflict(fault));
  }
  async function playRounds(rounds: Round[]): Promise<void> {
    for (const { faults, calmMs, upset } of rounds) {
      const cause = upset && (await prepare(upset, scene));
      await Promise.all(faults.map(inflict));
      await sleep(calmMs);
      if (cause) await endure(upset, cause);
    }
  }
  async function endure(upset: Upset, cause: () => Promise<string>): Promise<void> {
    say(`${upset} begins`);
    try {
      say(`${upset}: ${await cause()}`);
      onHub.push(upset);
    } catch (error) {
      failures.push({ name: upset, kind: 'upset not shown', detail: describeError(error) });
    }
    const fromMs = Date.now();
    const lack = await checkHealing(scene);
    if (lack) failures.push({ name: 'the hub', kind: 'not healed', detail: `after ${upset}: ${lack}` });
    say(
      `${upset}: ${lack ?? 'the canary was judged dead and then Ready'}, after ${Math.round((Date.now() - fromMs) / 1000)} s`,
    );
  }
  const tryToApprove = (members: ChaosMember[]): Promise<void> =>
    approve(scene.rig, members).catch((error: unknown) => say(`no approval: ${describeError(error).trim()}`));

  const episodes = schedule(options.seed, options.faults, { upsets: options.only ?? possible, alone: !!options.only });
  for (const [index, { rounds, mishaps, approvalAfterMs }] of episodes.entries()) {
    const third = scene.members.filter((_, at) => (at + index) % 3 === 0);
    await Promise.all([
      playRounds(rounds),
      ...mishaps.map(start),
      sleep(approvalAfterMs).then(() => tryToApprove(third)),
    ]);
    await tryToApprove(scene.members);
    say(`mended: ${onHub.length + onMembers.length} of ${options.faults} faults`);
  }
  // So that the run ends with every kind of wait, whatever the seed.
  for (const [pick, kind] of (['token expires', 'agents die', 'agents die', 'region dies'] as const).entries())
    await start({ kind, pick, afterMs: 0 });
  return { onHub, onMembers, failures };
}

/** No controller finishes a deletion here, so one that was begun still shows. */
async function lostNamespaces({ kube, members }: Scene): Promise<Violation[]> {
  const { items } = await kube.list(namespaces, { timeoutMs: 30_000 });
  const whole = new Set(
    items.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.name),
  );
  return members
    .filter(({ traits }) => !whole.has(namespaceFor(traits.name)))
    .map(({ traits: { name } }) => ({ name, kind: 'namespace lost', detail: namespaceFor(name) }));
}

const dir = await mkdtemp(join(tmpdir(), 'rollcall-chaos-'));
say(
  `seed ${options.seed}: ${options.clusters} clusters, 2 hub replicas, ${options.natsNodes} NATS node(s); logs in ${dir}`,
);
const rig = await startRig(dir, options.natsNodes);
const scene: Scene = { rig, kube: await connectKubernetes({ kubeconfig: rig.env.KUBECONFIG }), members: [] };
await installCrds(scene.kube, [clusterCrd]);
await rig.startHubs(hubFlags);
await enrol(scene, dir);
const enrolled = await settle(scene);
say('enrolled');

const tainting = new AbortController();
const tainted = addForeignTaints(scene.kube, scene.members, options.seed, tainting.signal);
const { onHub, onMembers, failures } = await play(scene);
tainting.abort();
await tainted;
say('waiting for the last verdicts');
const unattended = await settle(scene);
say('approving every incident');
const approved = await settle(scene, { approving: true });

const lost = await lostNamespaces(scene);
const versions = await readVersions(dir, await listClusters(scene));
for (const member of scene.members) member.stop();
await rig.stop();

const stories = storiesOf(scene, (name) => versions.get(name) ?? []);
const violations = [
  ...checkSafety(stories, rules),
  ...[enrolled, unattended, approved].flatMap((each) => each.violations),
  ...failures,
  ...lost,
];
const result = {
  ...options,
  faults: onHub.length + onMembers.length,
  faultsByKind: tally(onHub),
  mishaps: tally(onMembers),
  ...summarise(stories),
  budget: rules.budget,
  endings: unattended.endings,
  endingsOnceApproved: approved.endings,
  hubCrashes: rig.crashes,
  violations: Object.fromEntries(
    violationKinds.map((kind) => [kind, violations.filter((found) => found.kind === kind).length]),
  ),
};
console.log(JSON.stringify(result, null, 2));
for (const { name, kind, detail } of violations) say(`${kind}: ${name} ${detail}`);

const clean = violations.length === 0 && rig.crashes.length === 0;
if (clean) await rm(dir, { recursive: true, force: true });
else await writeFile(join(dir, 'stories.json'), JSON.stringify(stories));
say(clean ? 'every promise held' : `FAILED. Repeat the schedule with --seed ${options.seed}; the logs are in ${dir}`);
process.exit(clean ? 0 : 1);
