import { z } from 'zod';
import type { KubeObject, Resource } from '../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import { limits } from '../domain/protocol/limits.js';
import { cleanText } from '../domain/text/text.js';

export const configMaps: Resource = { group: '', version: 'v1', plural: 'configmaps', kind: 'ConfigMap' };

/**
 * Evictions are paused while this exists. Its place is no setting: a hub and an operator who disagreed on it would
 * have a pause that stops nothing.
 */
export const pauseRef = { resource: configMaps, namespace: 'kube-system', name: 'rollcall-pause' };

const dataSchema = z.object({ reason: z.string() });

/** Anyone may make the ConfigMap, with any data or none. */
export const pauseReasonIn = ({ data }: KubeObject): string | undefined =>
  cleanText(dataSchema.safeParse(data).data?.reason ?? '', limits.operatorReasonBytes) || undefined;

/** Absent means running; unreadable means paused. */
export async function isPaused(kube: ObjectCalls, signal?: AbortSignal): Promise<boolean> {
  return kube.get(pauseRef, { signal }).then(
    (pause) => pause !== undefined,
    () => true,
  );
}
