import type { ObjectCalls } from '../clients/kubernetes/port.js';
import { readApprovals } from '../platforms/approvals.js';
import { isPaused } from '../platforms/pause.js';
import type { EvidenceReaders } from './evidence.js';

/** What a look may ask of the API server between its first read of the store and its write. */
export interface ApiReads {
  readers: EvidenceReaders;
  isPaused(): ReturnType<typeof isPaused>;
  approvals(): ReturnType<typeof readApprovals>;
}

/** The Lease, the pause and the approvals. */
export const mostApiReads = 3;

/** For one attempt on one cluster: each is read when first needed, and the answer is kept. */
export function readingOnce(kube: ObjectCalls, readers: EvidenceReaders, signal: AbortSignal): ApiReads {
  const { rereadLease } = readers;
  const kept: {
    lease?: Promise<void>;
    paused?: ReturnType<typeof isPaused>;
    approvals?: ReturnType<typeof readApprovals>;
  } = {};
  return {
    readers: { ...readers, rereadLease: rereadLease && ((cluster) => (kept.lease ??= rereadLease(cluster, signal))) },
    isPaused: () => (kept.paused ??= isPaused(kube, signal)),
    approvals: () => (kept.approvals ??= readApprovals(kube, signal)),
  };
}
