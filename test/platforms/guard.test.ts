import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { guardRefs } from '../../platforms/ocm/guard.js';
import { placementDecisions, placements } from '../../platforms/ocm/resources.js';
import { StockController } from '../../sandbox/stock/controller.js';
import { PlacementController } from '../../sandbox/stock/placement.js';
import { command } from '../cli/command.js';
import { checksOf, oneLine } from '../cli/operator/fixtures.js';
import { eventually, type Member } from '../harness/member.js';
import { ocmTaintRules, startWebhook } from './admission.js';
import { patiently, usePlatform } from './hub.js';

const G = 4_000;
const guardMs = 10_000;
const hub = usePlatform('ocm', {
  guard: true,
  guardDuration: `${guardMs}ms`,
  gracePeriod: `${G}ms`,
  evictionDelay: '1s',
  startupGracePeriod: '1m',
});
const { world } = hub;
const stockTaint = 'cluster.open-cluster-management.io/unreachable';
const run = (...args: string[]) => command(args, world.stack.env);
const doctor = async (result: string) => checksOf(await run('doctor', '-ojson'), result);

let webhook: Awaited<ReturnType<typeof startWebhook>>;
let placer: PlacementController;
let stock: StockController;
beforeAll(async () => {
  webhook = await startWebhook(world, world.resource, '', ocmTaintRules);
  placer = hub.run(new PlacementController(world.kube));
  stock = hub.run(new StockController(world.kube, 'ocm', { gracePeriodMs: G }));
});
afterAll(() => webhook?.stop());

/** Makes a Placement that asks for this cluster alone. */
async function place({ name }: Member, spec: object = {}) {
  const predicates = [{ requiredClusterSelector: { labelSelector: { matchLabels: { name } } } }];
  await world.kube.create(
    placements,
    { metadata: { name, namespace: 'default' }, spec: { predicates, ...spec } },
    patiently,
  );
}
const isChosen = ({ name }: Member, chosen: boolean) =>
  eventually(async () => {
    const decision: any = await world.kube.get({ resource: placementDecisions, namespace: 'default', name });
    expect(decision.status.decisions).toHaveLength(chosen ? 1 : 0);
  });
const wasDropped = ({ name }: Member) => placer.dropped.includes(`default/${name}: ${name}`);
const waits = (cluster: Member, reason: string) =>
  eventually(() => expect(cluster.waiting).toMatch(new RegExp(`^${reason}`)));
const held = { 'rollcall.dev/hold-until': '2999-01-01T00:00:00Z' };

async function placed(name: string, annotations?: Record<string, string>) {
  const cluster = await hub.create(name, { labels: { name }, annotations });
  const agent = hub.stockAgent(cluster);
  await cluster.reaches('ready');
  await place(cluster);
  await isChosen(cluster, true);
  return { cluster, agent };
}

/** doctor fails until what `rollcall guard` prints is applied. */
async function installGuard() {
  await eventually(async () =>
    expect(await doctor('failed')).toEqual(['platform: the hub counts on the guard, which is not installed']),
  );
  const [policy, binding] = parseAllDocuments((await run('guard')).stdout).map((document) => document.toJS());
  await world.kube.create(guardRefs.policy.resource, policy, patiently);
  await world.kube.create(guardRefs.binding.resource, binding, patiently);
  await eventually(async () =>
    expect(await doctor('ok')).toContain("platform: the guard refuses a dry run of OCM's taint on a-first"),
  );
  await eventually(async () => expect(await world.metric('rollcall_guard_in_force')).toBe(1));
}
beforeAll(() => placed('a-first').then(installGuard));

test('the guard needs mode enforce', async () =>
  oneLine(await run('hub', '--platform=ocm', '--guard'), 2, 'guard needs platform ocm and mode enforce'));

describe.concurrent('an unedited Placement under the guard', () => {
  test("keeps a dead cluster while it is held, and then loses it to OCM's own taint alone", async () => {
    const { cluster, agent } = await placed('held', held);
    await agent.stop();
    await waits(cluster, 'Held');
    await world.hearsFor(2_000);
    expect(wasDropped(cluster)).toBe(false);
    await cluster.patch({ metadata: { annotations: { 'rollcall.dev/hold-until': null } } });
    await isChosen(cluster, false);
    await eventually(() => expect(cluster.taints).toEqual([`${stockTaint}:NoSelect`]));
  });

  test("keeps a cluster whose stock agent dies while rollcall's lives, and gives it no new work", async () => {
    const { cluster, agent } = await placed('half');
    await hub.needsStockAgent(cluster, G);
    cluster.startBeating();
    await agent.stop();
    await waits(cluster, 'StillAnswers');
    expect([cluster.taints, wasDropped(cluster)]).toEqual([['rollcall.dev/unreachable:NoSelectIfNew'], false]);
    expect(cluster.object.metadata.annotations['rollcall.dev/diagnosis']).toMatch(/^AgentDown/);
    cluster.stopBeating();
    await isChosen(cluster, false);
  });

  test("keeps a cluster whose clock is slow, until rollcall's agent finds its API server dead", async () => {
    const { cluster, agent } = await placed('slow');
    agent.skewMs = -60_000;
    await eventually(() => expect(hub.standing(cluster).reason).toBe('ClockOutOfSync'));
    cluster.startBeating();
    await cluster.reaches('ready');
    expect([stock.calledUnknown.includes('slow'), wasDropped(cluster)]).toEqual([true, false]);
    cluster.startBeating({ healthy: false, reason: 'APIServerUnreachable' });
    await isChosen(cluster, false);
  });

  test('does not choose an unapproved cluster even if it tolerates OCM, and doctor names it', async () => {
    const cluster = await hub.create('stranger', { labels: { name: 'stranger' }, spec: { hubAcceptsClient: false } });
    await place(cluster, { tolerations: [{ key: stockTaint, operator: 'Exists' }] });
    await eventually(() => expect(cluster.taints).toContain('rollcall.dev/not-accepted:NoSelect'));
    await isChosen(cluster, false);
    expect(await doctor('warning')).toContainEqual(
      expect.stringMatching(/they keep a dead cluster: default\/stranger$/),
    );
  });
});

test('with rollcall gone, OCM lets a cluster back in, and takes over when the Lease runs out', async () => {
  const [returns, dies] = await Promise.all([placed('returns'), placed('dies', held)]);
  await Promise.all([returns.agent.stop(), dies.agent.stop()]);
  await isChosen(returns.cluster, false);
  await world.hub.process.kill();
  const { spec }: any = await world.kube.get(guardRefs.lease);

  returns.agent.start();
  await isChosen(returns.cluster, true);
  await isChosen(dies.cluster, false);
  const { timeAdded } = await eventually(() => ({
    timeAdded: dies.cluster.object.spec.taints.find(({ key }) => key === stockTaint).timeAdded,
  }));
  expect(Date.parse(timeAdded) - Date.parse(spec.renewTime)).toBeGreaterThan(guardMs);
  await eventually(async () =>
    expect(await doctor('failed')).toContainEqual(expect.stringContaining("the guard's Lease ran out")),
  );
  await world.hub.process.start();
});

// An API server cannot take the guard a second time, so no test may come after this.
afterAll(async () => {
  await world.hub.process.stop();
  expect((await run('uninstall')).stdout).toContain('ValidatingAdmissionPolicy rollcall-guard: deleted');
  for (const ref of Object.values(guardRefs)) expect(await world.kube.get(ref)).toBeUndefined();
});
