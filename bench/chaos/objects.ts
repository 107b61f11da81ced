import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { sleep } from '../../clients/waiting.js';
import { clusterResource as resource } from '../../platforms/native/crd.js';
import type { ClusterObject } from './audit.js';
import type { ChaosMember } from './member.js';
import { seeded } from './schedule.js';

/** What other writers do to the Cluster objects. */

const restoring = new Set<string>();

/** Makes an object again with a new UID, as a restore from a fresh backup does. It goes on through any outage. */
export async function restore(kube: Kube, name: string, withStatus: boolean): Promise<void> {
  if (restoring.has(name)) return;
  restoring.add(name);
  const ref = { resource, name };
  let backup: KubeObject | undefined;
  let finalizers: string[] | undefined;

  /** True once there is a new object. */
  async function step(): Promise<boolean> {
    const object = await kube.get(ref);
    if (object && backup && object.metadata.uid !== backup.metadata.uid) return true;
    if (object) {
      // Without its finalizer it vanishes at once, like an object in a lost database.
      finalizers ??= object.metadata.finalizers;
      const { resourceVersion } = object.metadata;
      backup = await kube.patch(ref, { metadata: { resourceVersion, finalizers: null } });
      await kube.delete(ref, backup.metadata);
    }
    const { labels, annotations } = backup?.metadata ?? {};
    const made = await kube.create(resource, {
      metadata: { name, labels, annotations, finalizers },
      spec: backup?.spec,
    });
    const status = { metadata: { resourceVersion: made.metadata.resourceVersion }, status: backup?.status };
    if (withStatus) await kube.patch(ref, status, { subresource: 'status' });
    return true;
  }
  while (!(await step().catch(() => false))) await sleep(500);
  restoring.delete(name);
}

/** Adds taints to the very clusters whose taints the hub is about to change. */
export async function addForeignTaints(
  kube: Kube,
  members: ChaosMember[],
  seed: number,
  signal: AbortSignal,
): Promise<void> {
  const random = seeded(seed);
  for (let count = 0; !signal.aborted; await sleep(1_000, signal)) {
    const troubled = members.filter(({ truth }) => truth.spells.some(({ fromMs }) => Date.now() - fromMs < 60_000));
    const member = troubled[random(troubled.length)];
    if (!member) continue;
    const ref = { resource, name: member.traits.name };
    const key = `example.com/foreign-${count++}`;
    try {
      const { metadata, spec } = (await kube.get(ref)) as ClusterObject;
      const taints = [...(spec?.taints ?? []), { key, effect: 'NoSchedule' }];
      const written = await kube.patch(ref, {
        metadata: { resourceVersion: metadata.resourceVersion },
        spec: { taints },
      });
      member.truth.foreignTaints.push({ key, version: Number(written.metadata.resourceVersion) });
    } catch {
      // Only a taint that the server confirmed must survive.
    }
  }
}
