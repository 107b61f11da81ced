import { repeat } from '../../clients/waiting.js';
import { evictionDueMs } from '../../domain/liveness/standing.js';
import { limits } from '../../domain/protocol/limits.js';
import type { Member } from '../../domain/relay/member.js';
import { isSameData } from '../../domain/text/same-data.js';
import type { Core, Part } from './parts.js';

const everyMs = 1_000;

const awaitsEviction = ({ standing, cluster }: Member): boolean =>
  standing !== undefined && evictionDueMs(standing, cluster.policy) !== undefined;

/**
 * A pause changes no standing before an eviction is due, so no look would show it on a cluster's page in the Temporal
 * UI. This asks for one, slowly, since nothing but the page depends on it.
 */
export function showPauseInTemporal({ view, isActive, log }: Core): Part {
  let shown = view.pause;
  let owed: Member[] = [];
  function round(): void {
    if (!isSameData(view.pause, shown)) owed = [...view.members.values()].filter(awaitsEviction);
    shown = view.pause;
    if (!isActive()) owed = [];
    for (const member of owed.splice(0, limits.remindersPerSecond))
      if (view.members.get(member.cluster.name) === member && awaitsEviction(member))
        view.emit('object', member, 'drift');
  }
  return { run: (signal) => repeat("show the pause on clusters' pages", () => everyMs, round, log, signal) };
}
