import type { Kube } from '../clients/kubernetes/client.js';
import { type Watch, watchResource } from '../clients/kubernetes/watch.js';
import { createLogger } from '../clients/log.js';
import { states } from '../domain/liveness/standing.js';
import { keys } from '../domain/protocol/names.js';
import type { Platform } from '../platforms/platform.js';
import type { Shown } from './story.js';

/** Keeps `fleet` as the API server shows it, and tells of each change in a cluster's state or in why it waits. */
export function watchFleet(
  kube: Kube,
  platform: Platform,
  fleet: Map<string, Shown>,
  onChange: (name: string, before: Shown | undefined) => void,
): Watch {
  return watchResource(kube, {
    resource: platform.resource,
    log: createLogger({ level: 'silent', format: 'json' }),
    onDelete({ name }) {
      const before = fleet.get(name);
      fleet.delete(name);
      onChange(name, before);
    },
    onUpsert(object) {
      const { name, labels, annotations } = object.metadata;
      const before = fleet.get(name);
      const state = states.find((each) => each === labels?.[keys.state]) ?? 'waiting';
      const { status, reason } = platform.conditionOf(object) ?? { reason: platform.standingOf(object)?.reason };
      const waiting = annotations?.[keys.evictionWaiting];
      // The label and the condition are two writes, so a cluster is shown once they agree.
      const expected = { ready: 'True', silent: 'Unknown' }[state as string];
      if (!platform.resource.statusless && expected !== undefined && status !== expected) return;
      fleet.set(name, { state, status, reason, waiting, past: (before?.past ?? new Set<typeof state>()).add(state) });
      if (state !== before?.state || waiting !== before.waiting) onChange(name, before);
    },
  });
}
