import { type Beat, isDoubt } from '../liveness/beat.js';
import type { Cluster } from '../liveness/policy.js';
import type { Standing } from '../liveness/standing.js';
import type { Outcome } from './beats.js';
import { probeGapMs } from './hearing.js';

/** Whose fault a failed probe is. The hub finds out by opening new connections to other clusters, its controls. */

export interface Peer {
  cluster: Cluster;
  standing?: Standing;
  sources: { probe?: Beat };
}

const controlsAsked = 3;

const answeredAtMs = ({ sources: { probe } }: Peer): number =>
  probe && !isDoubt(probe.reason) ? probe.atMs : -Infinity;

const hasHostName = ({ cluster }: Peer): boolean =>
  cluster.witness !== undefined && !/^https:\/\/(\[|[\d.]+(:|$))/.test(cluster.witness.url);

/**
 * Of the clusters that are answering, the one that did so last and some at random, since neighbours die together.
 * Only a cluster that is reached by a name can show that look-ups work.
 */
export function chooseControls<T extends Peer>(peers: T[], byName: boolean, nowMs: number, random: () => number): T[] {
  const fit = peers
    .filter((peer) => nowMs - answeredAtMs(peer) <= probeGapMs(peer.cluster.policy) && (!byName || hasHostName(peer)))
    .sort((a, b) => answeredAtMs(b) - answeredAtMs(a));
  const chosen = fit.splice(0, 1);
  while (chosen.length < controlsAsked && fit.length > 0) chosen.push(...fit.splice(random() * fit.length, 1));
  return chosen;
}

/** Whether no other cluster was answering when this one last did, so that there is nothing to compare it with. */
function isAlone(missed: Peer, peers: Iterable<Peer>): boolean {
  const lastMs = missed.sources.probe?.atMs;
  // One that was never heard is never evicted, and its verdict tells a new user what is wrong.
  if (lastMs === undefined && !missed.standing?.heard) return true;
  for (const peer of peers) {
    if (peer === missed) continue;
    if (lastMs === undefined || answeredAtMs(peer) >= lastMs - probeGapMs(peer.cluster.policy)) return false;
  }
  return true;
}

/** The hub's own trouble, in words. Undefined when the failure counts against the cluster. */
export function hubTrouble(
  { failure, detail }: Outcome,
  controlAnswered: boolean,
  missed: Peer,
  peers: Iterable<Peer>,
): string | undefined {
  if (failure === 'resolver') return `the hub's name look-up failed (${detail})`;
  if (controlAnswered) return undefined;
  if (failure === 'name') return `its name is not found (${detail}), and no other name shows that look-ups work`;
  if (failure === 'route') return `the hub has no way out (${detail})`;
  return isAlone(missed, peers) ? undefined : `no other cluster answers the hub either (${detail})`;
}
