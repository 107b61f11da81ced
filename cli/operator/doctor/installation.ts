import type { Client } from '@temporalio/client';
import type { Kube } from '../../../clients/kubernetes/client.js';
import { describeRival, namespaceRecord, readInstallation, streamRecord } from '../../../clients/owners.js';
import type { Store } from '../../../clients/store.js';
import { standbySubject } from '../../../domain/upkeep/names.js';
import { cleanText } from '../../../domain/text/text.js';
import { parseStandby, standbyPeriodMs } from '../../../domain/upkeep/mode.js';
import { admission } from '../../../domain/upkeep/owner.js';
import type { Snapshot } from '../../../reports/status/snapshot.js';
import { failed, type Finding, orOk, warning } from './finding.js';

const fixes = {
  refuse:
    'Give each hub a NATS account and a Temporal namespace of its own. To replace the owner, start the hub once with --take-over.',
  onceQuiet:
    'After a restore or a wipe, start the hub, and it takes over. If the owner still runs, give each hub a NATS account and a Temporal namespace of its own.',
};

/** Whether these three servers make up one installation. */
export async function checkOwners(
  platform: string,
  servers: { kube: Kube; store: Store; temporal: Client },
): Promise<Finding[]> {
  const namespace = namespaceRecord(servers.temporal);
  if (!(await servers.store.streamInfo())) {
    const owner = await namespace.read();
    const whose =
      owner && `${namespace.what} belongs to a hub with another NATS stream: ${cleanText(owner.description, 400)}`;
    return whose ? [failed(whose, fixes.onceQuiet)] : [];
  }
  const records = [streamRecord(servers.store), namespace];
  const owners = await Promise.all(records.map((record) => record.read()));
  const own = await readInstallation(platform, servers);
  const findings = records.flatMap((record, index) => {
    const owner = owners[index];
    const verdict = admission(owner, own);
    return owner && verdict !== 'admit' ? [failed(describeRival(record, owner, own), fixes[verdict])] : [];
  });
  return orOk(findings, 'no other hub owns the stream or the Temporal namespace');
}

export async function checkStandby(store: Store, { nowMs, pulse }: Snapshot): Promise<Finding[]> {
  const stored = await store.last(standbySubject);
  const standby = stored && nowMs - stored.atMs < 3 * standbyPeriodMs ? parseStandby(stored.data) : undefined;
  const mode = pulse?.hub?.defaults.mode;
  if (!standby || !mode || standby.mode === mode) return [];
  const message = `a replica on ${cleanText(standby.host, 256)} stands by, since its mode is ${standby.mode} and the hub's is ${mode}`;
  return [warning(message, `To change the mode, stop every replica in ${mode}. Otherwise stop or correct that one.`)];
}
