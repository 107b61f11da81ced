import type { Shown } from '../../console/api.js';
import { describeWait, obstacle } from '../../domain/eviction/gate.js';
import type { Approval } from '../../domain/liveness/evidence.js';
import { outageStartMs, stateOf } from '../../domain/liveness/standing.js';
import { evidenceOf, type Moment } from '../../domain/relay/member.js';
import { addApprovals, type Approvals, readApprovals } from '../../platforms/approvals.js';
import { incidentsStatus, type IncidentStatus } from '../../reports/incidents.js';
import { type Listed, readFleet } from '../../reports/status/fleet.js';
import { readPause } from '../../reports/status/pause.js';
import { momentOf } from '../../reports/status/report.js';
import { readSnapshot } from '../../reports/status/snapshot.js';
import type { HubValues, Servers } from '../connect.js';
import { counted, type Voice } from '../output/print.js';
import { didYouMean } from '../settings/errors.js';
import { byName, findClusters, listClusters } from './clusters.js';

/** A person's leave to evict. Each is planned first, so that whoever confirms it allows just what they were shown. */

export interface Outages {
  listed: Listed[];
  moment: Moment;
}

/** The whole fleet, uncached. Incidents are in the pulse, so this needs NATS. */
export async function readOutages(servers: Servers<HubValues>): Promise<Outages> {
  const [kube, store, hub] = await Promise.all([servers.kube(), servers.store(), servers.hub()]);
  const [objects, snapshot, pause, approvals] = await Promise.all([
    listClusters(kube, hub),
    readSnapshot(store),
    readPause(kube),
    readApprovals(kube),
  ]);
  if (!snapshot?.pulse) throw new Error('There is no pulse on this NATS. Is the hub running, and is NATS_URL its own?');
  if (!snapshot.pulse.incidents)
    throw new Error(
      'The active replica is of an earlier release, which knows no incidents or approvals. Finish the upgrade first.',
    );
  const moment = momentOf({ nowMs: snapshot.nowMs, objects, snapshot, pause: pause ?? 'none', approvals });
  return { listed: readFleet(hub.reading, objects, snapshot).listed, moment };
}

export interface Plan {
  approvals: Approvals;
  /** Writes them, or those of them that were `shown`, and takes out those that have lapsed. It gives their number. */
  commit(shown?: Shown): Promise<number>;
}

/** The console plans again once a person has confirmed, and commits only this much of the new plan. */
export const shownBy = ({ approvals }: Plan): Shown =>
  Object.fromEntries([...approvals].map(([uid, { outageMs }]) => [uid, outageMs]));

function planFor(
  servers: Servers<HubValues>,
  { listed, moment }: Outages,
  chosen: Listed[],
  leave: Omit<Approval, 'outageMs'>,
): Plan {
  const outageOf = ({ standing }: Listed): number | undefined =>
    standing?.evictedAtMs === undefined ? standing && outageStartMs(standing) : undefined;
  const outages = new Map(listed.map((entry) => [entry.cluster.uid, outageOf(entry)]));
  const approvals = new Map<string, Approval>();
  for (const entry of chosen) {
    const outageMs = outageOf(entry);
    if (outageMs !== undefined) approvals.set(entry.cluster.uid, { ...leave, outageMs });
  }
  // One that was added since the fleet was read may be for an outage that began since.
  const hasLapsed = (uid: string, { outageMs }: Approval): boolean =>
    moment.approvals?.get(uid)?.outageMs === outageMs && outages.get(uid) !== outageMs;
  async function commit(shown?: Shown): Promise<number> {
    const confirmed = new Map([...approvals].filter(([uid, { outageMs }]) => !shown || shown[uid] === outageMs));
    if (confirmed.size === 0) throw new Error('The outage that was shown is over, so nothing is done. Look again.');
    await addApprovals(await servers.kube(), confirmed, hasLapsed);
    return confirmed.size;
  }
  return { approvals, commit };
}

/** `incident` holds only the clusters that the selector matches. */
export async function planApproval(
  servers: Servers<HubValues>,
  id: string,
  { selector, reason }: { selector?: string; reason?: string },
): Promise<Plan & { incident: IncidentStatus }> {
  const outages = await readOutages(servers);
  const matching =
    selector === undefined ? undefined : await findClusters(await servers.kube(), await servers.hub(), { selector });
  const uids = matching && new Set(matching.map(({ metadata }) => metadata.uid));
  const listed = outages.listed.filter(({ cluster }) => uids?.has(cluster.uid) ?? true);
  const { open, closed } = incidentsStatus(listed, outages.moment);

  const incident = open.find((each) => each.id === id);
  const ended = closed.find((each) => each.id === id);
  if (ended && !incident) throw new Error(`Incident ${id} closed at ${ended.closed}: ${ended.message}.`);
  if (!incident)
    throw new Error(
      `There is no open incident ${id}.${didYouMean(
        id,
        open.map((each) => each.id),
      )} See: rollcall incidents`,
    );
  const names = new Set(incident.clusters.map(({ name }) => name));
  const plan = planFor(
    servers,
    outages,
    listed.filter(({ cluster }) => names.has(cluster.name)),
    { action: 'approve', reason },
  );
  if (plan.approvals.size === 0)
    throw new Error(
      `No cluster in incident ${id} ${uids ? `matches the selector ${selector} and ` : ''}has a verdict yet.`,
    );
  return { ...plan, incident };
}

/** `remarks` say what the order overrides, and what it must wait for. */
export async function planEviction(
  servers: Servers<HubValues>,
  name: string,
  reason: string,
): Promise<Plan & { name: string; remarks: string[] }> {
  const [object] = await findClusters(await servers.kube(), await servers.hub(), byName([name]));
  const outages = await readOutages(servers);
  const entry = outages.listed.find(({ cluster }) => cluster.uid === object?.metadata.uid);
  if (!entry?.standing) throw new Error(`The hub has not judged ${name}.`);
  const { cluster, standing } = entry;
  if (cluster.policy.mode !== 'enforce')
    throw new Error(`The hub's mode is ${cluster.policy.mode}, and only enforce evicts.`);
  if (cluster.deleting) throw new Error(`${name} is being deleted.`);
  if (standing.evictedAtMs !== undefined) throw new Error(`${name} is evicted already.`);
  const plan = planFor(servers, outages, [entry], { action: 'evict', reason });
  if (plan.approvals.size === 0)
    throw new Error(`${name} is ${stateOf(standing)}. Only a cluster that is silent or unhealthy can be evicted.`);

  const wait = obstacle(standing, cluster, evidenceOf(entry, { ...outages.moment, approvals: plan.approvals }));
  if (wait === 'Recovering') throw new Error(`${name} is sending healthy beats again.`);
  const remarks = [
    wait && `the eviction must wait. ${describeWait({ ...standing, wait }, cluster)}`,
    standing.aliveBy && 'a witness finds the cluster alive, so its workloads may still be running',
    cluster.hold && cluster.hold.untilMs > outages.moment.nowMs && 'this overrides its hold',
  ];
  return { ...plan, name, remarks: remarks.filter((remark) => typeof remark === 'string') };
}

export async function commitApproval(
  plan: Plan & { incident: IncidentStatus },
  { say }: Voice,
  shown?: Shown,
): Promise<void> {
  const approved = counted(await plan.commit(shown), 'cluster');
  say([`Approved ${approved} of incident ${plan.incident.id}. Each is checked again first, and the rate limit holds.`]);
}

export async function commitEviction(
  plan: Plan & { name: string; remarks: string[] },
  { say, warn }: Voice,
  shown?: Shown,
): Promise<void> {
  await plan.commit(shown);
  for (const remark of plan.remarks) warn(remark);
  say([`${plan.name} is to be evicted. The order lapses if it recovers first.`]);
}
