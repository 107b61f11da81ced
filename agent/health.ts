import type { Kube } from '../clients/kubernetes/client.js';
import { describeError } from '../clients/waiting.js';
import { cleanText } from '../domain/text/text.js';

export type Health = { healthy: true } | { healthy: false; reason: string; message: string };

/** Asks the cluster's own API server. It never throws, and never takes longer than `timeoutMs`. */
export async function probeHealth(kube: Kube, timeoutMs: number): Promise<Health> {
  const options = { timeoutMs, signal: AbortSignal.timeout(timeoutMs + 100) };
  try {
    let path = '/livez';
    let response = await kube.request('GET', path, options);
    if (response.status === 404 || response.status === 403)
      response = await kube.request('GET', (path = '/healthz'), options);
    if (response.status === 200) return { healthy: true };
    const failed = response.text.split('\n').filter((line) => line.startsWith('[-]'));
    const message = cleanText(`${path} answered ${response.status}: ${failed.join(' ') || response.text}`, 400);
    return { healthy: false, reason: 'APIServerUnhealthy', message };
  } catch (error) {
    return { healthy: false, reason: 'APIServerUnreachable', message: cleanText(describeError(error), 400) };
  }
}

/** The UID of kube-system, which lasts as long as the cluster does. */
export async function readClusterId(kube: Kube, timeoutMs: number): Promise<string> {
  const resource = { group: '', version: 'v1', plural: 'namespaces', kind: 'Namespace' };
  const namespace = await kube.get({ resource, name: 'kube-system' }, { timeoutMs });
  if (!namespace) throw new Error('there is no namespace kube-system');
  return namespace.metadata.uid;
}
