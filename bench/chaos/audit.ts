import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { parseJson } from '../../clients/kubernetes/errors.js';
import type { Version } from './truth.js';

export interface ClusterObject {
  metadata: { name: string; resourceVersion: string; annotations?: Record<string, string> };
  spec?: { taints?: { key: string }[] };
  status?: {
    conditions?: { type: string; status: string; reason?: string; lastTransitionTime: string }[];
    standing?: { incident?: { id: string } };
  };
}

const logIn = (dir: string): string => join(dir, 'clusters-audit.jsonl');

/** Makes the API server record the outcome of each write to a Cluster. A watch would skip versions after an outage. */
export async function auditArguments(dir: string): Promise<string[]> {
  const rules = [
    { level: 'RequestResponse', verbs: ['create', 'update', 'patch'], resources: [{ group: 'rollcall.dev' }] },
  ];
  const policy = {
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    omitManagedFields: true,
    rules,
  };
  const path = join(dir, 'clusters-audit-policy.json');
  await writeFile(path, JSON.stringify(policy));
  return [`--audit-policy-file=${path}`, `--audit-log-path=${logIn(dir)}`, '--audit-log-maxsize=10000'];
}

export function versionOf({ metadata, spec, status }: ClusterObject, atMs: number): Version {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  return {
    atMs,
    version: Number(metadata.resourceVersion),
    status: ready?.status,
    reason: ready?.reason,
    statusSinceMs: ready && Date.parse(ready.lastTransitionTime),
    taints: (spec?.taints ?? []).map(({ key }) => key),
    waits: metadata.annotations?.['rollcall.dev/eviction-waiting']?.split(':')[0],
    incident: status?.standing?.incident?.id,
  };
}

/** Each cluster's versions, in order. `present` makes up for a last write whose server was killed before it logged it. */
export async function readVersions(dir: string, present: ClusterObject[]): Promise<Map<string, Version[]>> {
  const versions = new Map(present.map((object) => [object.metadata.name, [versionOf(object, Date.now())]]));
  for await (const line of createInterface(createReadStream(logIn(dir)))) {
    const entry = parseJson(line) as
      { stageTimestamp: string; responseObject?: ClusterObject & { kind: string } } | undefined;
    if (entry?.responseObject?.kind !== 'Cluster') continue;
    versions
      .get(entry.responseObject.metadata.name)
      ?.push(versionOf(entry.responseObject, Date.parse(entry.stageTimestamp)));
  }
  for (const list of versions.values()) list.sort((a, b) => a.version - b.version || a.atMs - b.atMs);
  return versions;
}
