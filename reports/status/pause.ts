import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { pauseReasonIn, pauseRef } from '../../platforms/pause.js';

export interface Pause {
  since?: string;
  reason?: string;
}

export const pauseIn = (object: KubeObject): Pause => ({
  since: object.metadata.creationTimestamp,
  reason: pauseReasonIn(object),
});

export async function readPause(kube: Kube): Promise<Pause | undefined> {
  const object = await kube.get(pauseRef);
  return object && pauseIn(object);
}
