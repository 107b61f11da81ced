import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { Platform } from '../platforms/platform.js';
import { type Affected, gravestFirst, summarise } from '../platforms/stock/impact.js';

/** What evicting one cluster would do, by the platform's objects as they are now. */
export interface Impact {
  cluster: string;
  platform: string;
  summary: string;
  /** The gravest first. */
  affected: Affected[];
}

/** It throws if an object cannot be listed: a part of the answer would pass for all of it. */
export async function readImpact(kube: ObjectCalls, platform: Platform, cluster: string): Promise<Impact> {
  const affected = await platform.impact?.(kube, cluster);
  const summary = affected
    ? summarise(affected)
    : (platform.evictionEffect ?? 'An eviction adds a taint and a label. What follows is up to whatever reads them.');
  return { cluster, platform: platform.name, summary, affected: affected?.sort(gravestFirst) ?? [] };
}
