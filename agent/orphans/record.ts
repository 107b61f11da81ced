import { z } from 'zod';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { appliedWorks, markKeys } from '../../domain/orphans/names.js';
import { isClusterName } from '../../domain/protocol/names.js';
import { parseTime } from '../../domain/text/text.js';

/** The little that the agent keeps of an AppliedManifestWork. Times are by the member's clock. */
export interface Applied {
  name: string;
  uid: string;
  resourceVersion: string;
  work: string;
  agentId?: string;
  createdMs?: number;
  deleting: boolean;
  evictionStartMs?: number;
  /** From our annotation, if it was written for this UID. */
  orphanedSinceMs?: number;
  /** It bears the annotations of another UID, so it is a copy, and so may its status be. */
  copied: boolean;
}

const shape = z.object({
  spec: z.object({ manifestWorkName: z.string().refine(isClusterName), agentID: z.string().nullish() }),
  status: z.object({ evictionStartTime: z.string().nullish() }).nullish(),
});

/** Undefined for one that names no work, of which nothing can be said. */
export function readApplied(object: KubeObject): Applied | undefined {
  const { name, uid, resourceVersion, creationTimestamp, deletionTimestamp, annotations = {} } = object.metadata;
  const { spec, status } = shape.safeParse(object).data ?? {};
  if (!spec) return undefined;
  const markedUid = annotations[markKeys.uid];
  return {
    name,
    uid,
    resourceVersion,
    work: spec.manifestWorkName,
    agentId: spec.agentID || undefined,
    createdMs: parseTime(creationTimestamp ?? ''),
    deleting: deletionTimestamp !== undefined,
    evictionStartMs: parseTime(status?.evictionStartTime ?? ''),
    orphanedSinceMs: markedUid === uid ? parseTime(annotations[markKeys.since] ?? '') : undefined,
    copied: markedUid !== undefined && markedUid !== uid,
  };
}

/** Reads a record from the API server, past the watch. */
export async function fetchApplied(kube: Kube, name: string): Promise<Applied | undefined> {
  const object = await kube.get({ resource: appliedWorks, name });
  return object && readApplied(object);
}
