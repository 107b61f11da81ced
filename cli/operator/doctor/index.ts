import { credentialExpiries } from '../../../clients/expiry.js';
import type { TemporalSettings } from '../../../clients/temporal.js';
import { hearingAt } from '../../../domain/liveness/hearing.js';
import { isSameData } from '../../../domain/text/same-data.js';
import { platformNamed } from '../../../platforms/index.js';
import { type Fleet, readFleet } from '../../../reports/status/fleet.js';
import type { KnownHub } from '../../../reports/status/report.js';
import { readSnapshot, type Snapshot } from '../../../reports/status/snapshot.js';
import { featureRights } from '../../../workers/features/rights.js';
import type { HubValues, Servers } from '../../connect.js';
import { painterFor } from '../../output/colour.js';
import { printJson, printLines } from '../../output/print.js';
import { startProgress } from '../../output/progress.js';
import { wasGiven } from '../../settings/read.js';
import { apiServerTimeMs } from '../clock.js';
import { checkArgocd } from './argocd.js';
import { checkAgentClocks, checkClocks, checkExpiries, measureOffset } from './clocks.js';
import { checkIncidents, checkWitnesses } from './evictions.js';
import { failure, type Finding, ok } from './finding.js';
import { checkOwners, checkStandby } from './installation.js';
import { checkApi, checkObjects, checkPause, kubeconfigFix } from './kubernetes.js';
import { checkNamespaces } from './namespaces.js';
import { checkNats, checkPulse } from './nats.js';
import { checkPlatform } from './platform.js';
import { checkProbes } from './probes.js';
import { checkProfiles } from './profiles.js';
import { checkRights } from './rights.js';
import { switchKeys } from './switches.js';
import { checkTemporal } from './temporal.js';
import { type Checked, findingLines } from './text.js';
import { checkWorkflows } from './workflows.js';

type DoctorServers = Servers<HubValues & TemporalSettings & { argocdSkip: boolean; publishClusterProfiles?: string }>;

const fixes = {
  nats: 'Check NATS_URL and the credentials, and that nats-server runs with JetStream (-js).',
  temporal: 'Check TEMPORAL_ADDRESS and the credentials, and that the Temporal frontend runs.',
  kubernetes: kubeconfigFix,
};

const under = (check: string, findings: Finding[]): Checked[] => findings.map((finding) => ({ check, ...finding }));

/** Whether nothing failed. One server that is down keeps no other from being checked. */
export async function runDoctor(servers: DoctorServers, json: boolean): Promise<boolean> {
  // A login plugin may prompt, and the progress line would write over that.
  await servers.kube().catch(() => undefined);
  const progress = startProgress('Checking', 3);
  const step = <T>(work: Promise<T>): Promise<T> => work.finally(() => progress.advance());
  const checks = await examine(servers, step).finally(() => progress.end());

  const passed = checks.every(({ result }) => result !== 'failed');
  if (json) printJson({ passed, checks });
  else printLines(findingLines(checks, painterFor()));
  return passed;
}

async function examine(servers: DoctorServers, step: <T>(work: Promise<T>) => Promise<T>): Promise<Checked[]> {
  const hub = await assumedHub(servers);
  const { checks: nats, snapshot } = await step(examineNats(servers));
  const hubRuns = snapshot !== undefined && hearingAt(snapshot.pulse, snapshot.nowMs) !== undefined;
  const [temporal, { checks: kubernetes, fleet }] = await Promise.all([
    step(
      servers
        .temporal()
        .then((client) => checkTemporal(client, servers.values.temporalAddress, hubRuns))
        .catch(failure(fixes.temporal)),
    ),
    step(examineKubernetes(servers, hub, snapshot)),
  ]);

  const upkeep = await examineUpkeep(servers, hub, { snapshot, fleet, hubRuns }, [
    ...nats,
    ...under('temporal', temporal),
  ]);

  const unknown = (): undefined => undefined;
  const offsets = (
    await Promise.all([
      snapshot &&
        measureOffset('NATS', async () => (await (await servers.store()).readStoreTime()).atMs).catch(unknown),
      fleet && measureOffset('the API server', async () => apiServerTimeMs(await servers.kube())).catch(unknown),
    ])
  ).filter((offset) => offset !== undefined);

  const whence = hub.source === 'pulse' ? "the hub's pulse" : "this command's settings";
  return [
    ...under('settings', [ok(`platform ${hub.facts.platform}, mode ${hub.reading.defaults.mode}, from ${whence}`)]),
    ...nats,
    ...under('temporal', temporal),
    ...kubernetes,
    ...upkeep,
    ...under('clocks', [
      ...(offsets.length > 0 ? checkClocks(offsets) : []),
      ...(fleet ? checkAgentClocks(fleet) : []),
    ]),
    ...under('credentials', checkExpiries(await credentialExpiries(servers.values), snapshot?.nowMs ?? Date.now())),
  ];
}

/** These need all three servers, so they are left out while one has a failure of its own. */
async function examineUpkeep(
  servers: DoctorServers,
  hub: KnownHub,
  { snapshot, fleet, hubRuns }: { snapshot?: Snapshot; fleet?: Fleet; hubRuns: boolean },
  earlier: Checked[],
): Promise<Checked[]> {
  if (!fleet || earlier.some(({ check, result }) => check !== 'hub' && result === 'failed')) return [];
  const [kube, store, temporal] = await Promise.all([servers.kube(), servers.store(), servers.temporal()]);
  const broken = failure('A server stopped answering. Run doctor again.');
  const [owner, mode, workflows] = await Promise.all([
    checkOwners(hub.facts.platform, { kube, store, temporal }).catch(broken),
    snapshot ? checkStandby(store, snapshot).catch(broken) : [],
    snapshot && hubRuns ? checkWorkflows(temporal, fleet, snapshot).catch(broken) : [],
  ]);
  return [...under('owner', owner), ...under('mode', mode), ...under('workflows', workflows)];
}

/** The hub as it is, with the mode and switches that were given laid over it: that is how to check before a change. */
async function assumedHub(servers: DoctorServers): Promise<KnownHub> {
  const hub = await servers.hub();
  const { values } = servers;
  const given = switchKeys.filter((key) => wasGiven(values, key));
  const defaults = { ...hub.reading.defaults, mode: values.mode ?? hub.reading.defaults.mode };
  const facts = { ...hub.facts, defaults, ...Object.fromEntries(given.map((key) => [key, values[key]])) };
  if (isSameData(facts, hub.facts)) return hub;
  const platform = platformNamed(hub.reading.platform.name, facts);
  return { source: 'settings', facts, reading: { ...hub.reading, defaults, platform } };
}

async function examineNats(servers: DoctorServers): Promise<{ checks: Checked[]; snapshot?: Snapshot }> {
  try {
    const store = await servers.store();
    const findings = await checkNats(store, servers.values);
    if (findings.some(({ result }) => result === 'failed')) return { checks: under('nats', findings) };
    const snapshot = await readSnapshot(store);
    return { checks: [...under('nats', findings), ...under('hub', checkPulse(snapshot))], snapshot };
  } catch (error) {
    return { checks: under('nats', failure(fixes.nats)(error)) };
  }
}

async function examineKubernetes(
  servers: DoctorServers,
  hub: KnownHub,
  snapshot: Snapshot | undefined,
): Promise<{ checks: Checked[]; fleet?: Fleet }> {
  const broken = failure(fixes.kubernetes);
  const kube = await servers.kube().catch(broken);
  if (Array.isArray(kube)) return { checks: under('kubernetes', kube) };
  const { findings, objects } = await checkApi(kube, hub.reading);
  if (!objects) return { checks: under('kubernetes', findings) };

  const fleet = readFleet(hub.reading, objects, snapshot);
  const [rights, pause, platform, namespaces] = await Promise.all([
    checkRights(kube, hub.reading, fleet, featureRights(hub.facts)).catch(broken),
    checkPause(kube).catch(failure('Grant get on that ConfigMap: a hub that cannot read it evicts nothing.')),
    checkPlatform(kube, hub, fleet).catch(broken),
    checkNamespaces(kube, hub.reading.platform, objects).catch(broken),
  ]);
  const checks = [
    ...under('kubernetes', [...findings, ...checkObjects(fleet)]),
    ...under('rights', rights),
    ...under('pause', pause),
    ...under('witnesses', checkWitnesses(fleet)),
    ...under('probes', checkProbes(fleet, snapshot)),
    ...under('incidents', checkIncidents(fleet, snapshot)),
    ...under('platform', platform),
    ...under('argocd', await checkArgocd(kube, hub, fleet)),
    ...under('profiles', await checkProfiles(kube, hub, fleet)),
    ...under('namespaces', namespaces),
  ];
  return { checks, fleet };
}
