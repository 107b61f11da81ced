import type { Kube } from '../../clients/kubernetes/client.js';
import type { HubValues, Servers } from '../connect.js';

/** The API server's time, rounded down to a second. */
export async function apiServerTimeMs(kube: Kube): Promise<number> {
  const timeMs = Date.parse((await kube.request('GET', '/version')).headers.date ?? '');
  if (Number.isNaN(timeMs)) throw new Error(`The API server at ${kube.server} does not tell the time in a Date header`);
  return timeMs;
}

/** Store time, by which the hub judges; without NATS, the API server's. Never this machine's, which may be wrong. */
export async function hubTimeMs(servers: Servers<HubValues>): Promise<number> {
  try {
    return (await (await servers.store()).readStoreTime()).atMs;
  } catch {
    return apiServerTimeMs(await servers.kube());
  }
}
