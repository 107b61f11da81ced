import type { Kube } from '../clients/kubernetes/client.js';
import { KubeUnreachable } from '../clients/kubernetes/errors.js';
import { describeError } from '../clients/waiting.js';
import { reasons } from '../domain/liveness/beat.js';
import { cleanText } from '../domain/text/text.js';

export type Health = { healthy: true } | { healthy: false; reason: string; message: string };

/** What a dead API server, or the way to one, gives. Any other code, such as EMFILE, is this machine's trouble. */
const networkCodes = /^(ECONN|EHOST|ENET|EPIPE$|ETIMEDOUT$|ENOTFOUND$|EAI_AGAIN$)/;

function isUnreachable(error: unknown): boolean {
  if (!(error instanceof KubeUnreachable)) return false;
  const { code } = (error.cause ?? {}) as { code?: unknown };
  // Neither a time-out nor a SOCKS proxy's refusal has a system's code.
  return typeof code !== 'string' || networkCodes.test(code);
}

const unhealthy = (reason: string, message: string): Health => ({
  healthy: false,
  reason,
  message: cleanText(message, 400),
});

/**
 * Asks the cluster's own API server. It never throws, and never takes longer than `timeoutMs`. Only a 5xx or no answer
 * counts against the cluster: all else is the agent's own trouble.
 */
export async function checkHealth(kube: Kube, timeoutMs: number): Promise<Health> {
  const endsAtMs = performance.now() + timeoutMs;
  const get = (path: string): ReturnType<Kube['request']> =>
    kube.request('GET', path, { timeoutMs: Math.max(1, Math.ceil(endsAtMs - performance.now())) });
  try {
    let path = '/livez';
    let response = await get(path);
    if (response.status === 404 || response.status === 403) response = await get((path = '/healthz'));
    const { status, text } = response;
    if (status === 200) return { healthy: true };
    const failed = text.split('\n').filter((line) => line.startsWith('[-]'));
    const reason = status >= 500 ? reasons.apiServerUnhealthy : reasons.cannotCheck;
    return unhealthy(reason, `${path} answered ${status}: ${failed.join(' ') || text}`);
  } catch (error) {
    return unhealthy(isUnreachable(error) ? reasons.apiServerUnreachable : reasons.cannotCheck, describeError(error));
  }
}

/** The UID of kube-system, which lasts as long as the cluster does. */
export async function readClusterId(kube: Kube, timeoutMs: number): Promise<string> {
  const resource = { group: '', version: 'v1', plural: 'namespaces', kind: 'Namespace' };
  const namespace = await kube.get({ resource, name: 'kube-system' }, { timeoutMs });
  if (!namespace) throw new Error('there is no namespace kube-system');
  return namespace.metadata.uid;
}
