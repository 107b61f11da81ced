import { z } from 'zod';
import type { KubeObject } from '../clients/kubernetes/objects.js';
import type { Marks } from '../domain/liveness/evidence.js';
import { keys } from '../domain/protocol/names.js';
import { parseTime } from '../domain/text/text.js';
import { type Taint, taintsSchema } from './edits.js';
import type { Platform } from './platform.js';

const specShape = z.object({ taints: taintsSchema }).catch({});

/** What an object shows of an earlier hub's work. A restore may bring back its status, or only its metadata and spec. */
export function marksOf(platform: Platform, object: KubeObject): Marks | undefined {
  const { labels = {}, annotations = {}, finalizers = [] } = object.metadata;
  const former = platform.standingOf(object);
  const state = labels[keys.state];
  const taintOf = (key: string): Taint | undefined =>
    specShape.parse(object.spec).taints?.find((taint) => taint.key === key);
  const eviction = taintOf(keys.evicted);
  const evicted = state === 'evicted' || eviction !== undefined;
  // A cluster that was never heard is `silent` too, but has no diagnosis and no eviction to wait for.
  const heard =
    state === 'ready' ||
    state === 'unhealthy' ||
    taintOf(keys.notReady) !== undefined ||
    keys.diagnosis in annotations ||
    keys.evictionWaiting in annotations;
  if (!former) {
    // The taint's time keeps the eviction in the day's budget, which a restore must not refill.
    const evictedAtMs = typeof eviction?.timeAdded === 'string' ? parseTime(eviction.timeAdded) : undefined;
    const marked = state || evicted || heard || finalizers.includes(keys.finalizer);
    return marked ? { heard, evicted, evictedAtMs } : undefined;
  }
  const { clusterId, incident, evictedAtMs, allowedBy } = former;
  // A standing that says evicted, on an object that does not, is half a write and has had no effect.
  return { heard: former.heard, evicted, clusterId, incident, evictedAtMs, allowedBy };
}
