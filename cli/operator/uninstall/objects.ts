import type { Kube, Selection } from '../../../clients/kubernetes/client.js';
import { isNotFound, isStatus, KubeError } from '../../../clients/kubernetes/errors.js';
import { leaseResource } from '../../../clients/kubernetes/leases.js';
import type { KubeObject, Ref, Resource } from '../../../clients/kubernetes/objects.js';
import { nodeConditionType } from '../../../domain/nodes/report.js';
import { limits } from '../../../domain/protocol/limits.js';
import { keys } from '../../../domain/protocol/names.js';
import { approvalsRef } from '../../../platforms/approvals.js';
import { clusterSecrets } from '../../../platforms/argocd/secret.js';
import { applyWrite } from '../../../platforms/edits.js';
import { namespaces } from '../../../platforms/native/lifecycle.js';
import { guardRefs } from '../../../platforms/ocm/guard.js';
import { pauseRef } from '../../../platforms/pause.js';
import type { Platform } from '../../../platforms/platform.js';
import { warn } from '../../output/print.js';
import { type OwnStatus, unmarkings } from './marks.js';
import type { Step } from './step.js';

/** A Ready that nobody keeps up would be a lie. On the other platforms that condition is theirs, and stays. */
const ownStatus = ({ name }: Platform): OwnStatus =>
  name === 'native'
    ? { conditionTypes: ['Ready', nodeConditionType], fields: ['standing', 'clusterId', 'evictionDueTime'] }
    : { conditionTypes: [nodeConditionType], fields: [] };

export async function objectSteps(kube: Kube, platform: Platform, skippedIn?: string): Promise<Step[]> {
  const clusters: Step[] = await stepsFor(kube, platform.resource, {}, ownStatus(platform)).catch((error: unknown) => {
    if (!(error instanceof KubeError && error.reason === 'ApiNotInstalled')) throw error;
    warn(
      `${kube.server} serves no ${platform.name} clusters. If the hub ran on another platform, run this again with --platform`,
    );
    return [];
  });
  if (skippedIn && platform.name !== 'argocd') clusters.push(...(await stepsFor(kube, clusterSecrets(skippedIn), {})));
  const others = platform.lease
    ? await stepsFor(kube, leaseResource, platform.lease.selection)
    : platform.name === 'argocd'
      ? []
      : await stepsFor(kube, namespaces, { labelSelector: keys.clusterUid });
  return [...clusters, ...others, ...(await deletions(kube, [pauseRef, approvalsRef]))];
}

export const guardSteps = async (kube: Kube, platform: Platform): Promise<Step[]> =>
  platform.name === 'ocm' ? deletions(kube, Object.values(guardRefs)).catch(unlessForbidden) : [];

function unlessForbidden(error: unknown): Step[] {
  if (!isStatus(error, 403)) throw error;
  warn(`cannot look for the guard, which holds nothing back once the marks are gone: ${error.message}`);
  return [];
}

async function deletions(kube: Kube, refs: Ref[]): Promise<Step[]> {
  const found = await Promise.all(refs.map((ref) => kube.get(ref)));
  return refs
    .filter((_, at) => found[at])
    .map((ref) => ({
      subject: `${ref.resource.kind} ${[ref.namespace, ref.name].filter(Boolean).join('/')}`,
      done: 'deleted',
      run: () => kube.delete(ref),
    }));
}

async function stepsFor(kube: Kube, resource: Resource, selection: Selection, own?: OwnStatus): Promise<Step[]> {
  const { items } = await kube.list(resource, { ...selection, timeoutMs: 15_000 });
  return items.flatMap((object) => {
    const what = unmarkings(object, own).flatMap((unmarking) => unmarking.what);
    const { name, namespace, deletionTimestamp } = object.metadata;
    const subject = `${resource.kind} ${namespace ? `${namespace}/` : ''}${name}${deletionTimestamp ? ', which was already being deleted' : ''}`;
    return what.length > 0
      ? [{ subject, done: `removed ${what.join(', ')}`, run: () => unmark(kube, resource, object, own) }]
      : [];
  });
}

/** Each write is tied to the version that it was made from, so no other writer's taint or finalizer is lost. */
async function unmark(kube: Kube, resource: Resource, listed: KubeObject, own: OwnStatus | undefined): Promise<void> {
  const { name, namespace, uid } = listed.metadata;
  let object: KubeObject | undefined = listed;
  for (let attempts = 0; attempts < 2 * limits.conflictAttempts; attempts++) {
    const [next] = object?.metadata.uid === uid ? unmarkings(object, own) : [];
    if (!object || !next) return;
    try {
      object = await applyWrite(kube, resource, object, next.write);
    } catch (error) {
      if (!isStatus(error, 409) && !isNotFound(error)) throw error;
      object = await kube.get({ resource, name, namespace });
    }
  }
  throw new Error(`${resource.kind} ${name} keeps changing, or something puts rollcall's marks back`);
}
