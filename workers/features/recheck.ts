import { repeat } from '../../clients/waiting.js';
import type { Core, Part } from './parts.js';

const slowestMs = 30_000;

/** Polls what a cluster that is down depends on and no watch covers, such as Shoots, and asks for a look if it has changed. */
export function recheckParts({ reading, kube, view, isActive, log, clock }: Core): Part[] {
  const { platform, defaults } = reading;
  if (!platform.needsLook) return [];

  async function round(signal: AbortSignal): Promise<void> {
    let failure: Error | undefined;
    for (const member of [...view.members.values()]) {
      const { cluster, standing } = member;
      if (!isActive() || !standing || standing.verdict === 'ready') continue;
      try {
        if (await platform.needsLook?.(kube, cluster, standing, signal)) view.emit('object', member, 'drift');
      } catch (error) {
        failure ??= error as Error;
      }
    }
    if (failure) throw failure;
  }
  const pauseMs = (): number => Math.min(defaults.gracePeriodMs, slowestMs);
  return [
    { run: (signal) => repeat('check what an eviction touches', pauseMs, () => round(signal), log, signal, clock) },
  ];
}
