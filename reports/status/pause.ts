import { z } from 'zod';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { cleanText } from '../../domain/text/text.js';
import { pauseRef } from '../../platforms/pause.js';

export interface Pause {
  since?: string;
  reason?: string;
}

const dataSchema = z.object({ reason: z.string() });

/** Anyone may make the ConfigMap, with any data or none. */
export function pauseIn({ data, metadata }: KubeObject): Pause {
  const reason = cleanText(dataSchema.safeParse(data).data?.reason ?? '', 200) || undefined;
  return { since: metadata.creationTimestamp, reason };
}

export async function readPause(kube: Kube): Promise<Pause | undefined> {
  const object = await kube.get(pauseRef);
  return object && pauseIn(object);
}
