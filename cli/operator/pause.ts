import type { Kube } from '../../clients/kubernetes/client.js';
import { isStatus } from '../../clients/kubernetes/errors.js';
import { formatTime } from '../../domain/text/text.js';
import { pauseRef } from '../../platforms/pause.js';
import { type Pause, pauseIn, readPause } from '../../reports/status/pause.js';
import { apiServerTimeMs } from './clock.js';

export const describePause = ({ since, reason }: Pause): string => `since ${since}${reason ? ` (${reason})` : ''}`;

/** A pause that is there already keeps its time and reason. */
export async function pause(kube: Kube, reason: string | undefined): Promise<string> {
  const { resource, name, namespace } = pauseRef;
  const data = { reason, pausedAt: formatTime(await apiServerTimeMs(kube)) };
  try {
    const created = await kube.create(
      resource,
      { metadata: { name, namespace }, data },
      { fieldManager: 'rollcall-cli' },
    );
    return `Evictions are paused ${describePause(pauseIn(created))}`;
  } catch (error) {
    const existing = isStatus(error, 409) && (await readPause(kube));
    if (!existing) throw error;
    return `Evictions were already paused ${describePause(existing)}`;
  }
}

export async function resume(kube: Kube): Promise<string> {
  const object = await kube.get(pauseRef);
  if (!object) return 'Evictions were not paused';
  await kube.delete(pauseRef, { uid: object.metadata.uid });
  const left = await kube.get(pauseRef);
  if (left) {
    const why = left.metadata.finalizers?.length ? 'a finalizer keeps' : 'someone has made anew';
    throw new Error(`Evictions are still paused: ${why} the ConfigMap ${pauseRef.namespace}/${pauseRef.name}`);
  }
  return `Evictions are resumed. They were paused ${describePause(pauseIn(object))}`;
}
