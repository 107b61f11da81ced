import type { Kube } from './client.js';
import { type Watch, type WatchOptions, watchResource } from './watch.js';

export type ObjectCalls = Pick<Kube, 'get' | 'list' | 'currentVersion' | 'create' | 'patch' | 'delete'>;

/** All that the core of a hub asks of the API server. */
export interface Objects extends ObjectCalls {
  watch(options: WatchOptions): Watch;
}

export const withWatches = (kube: Kube): Kube & Objects =>
  Object.assign(kube, { watch: (options: WatchOptions) => watchResource(kube, options) });
