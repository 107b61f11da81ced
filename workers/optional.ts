import { copyStatesToArgocd } from './argocd.js';
import type { Hub, Part } from './parts.js';

/** The parts that this hub's platform and settings call for. */
export function optionalParts(hub: Hub): Part[] {
  const { settings, reading, roster, isActive } = hub;
  const parts: Part[] = [];
  const namespace = settings.argocdNamespace;
  if (namespace !== undefined && reading.defaults.mode !== 'observe') {
    parts.push({
      run: (signal) =>
        copyStatesToArgocd({ ...hub, namespace, mayWrite: () => isActive() && roster.isFresh() }, signal),
    });
  }
  return parts;
}
