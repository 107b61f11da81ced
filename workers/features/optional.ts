import { copyStatesToArgocd } from './argocd.js';
import { JournalWriter } from './journal.js';
import { nodeAgentParts } from './nodes/index.js';
import { orphanParts } from './orphans/index.js';
import { pauseOnPages } from './pages.js';
import type { Hub, Part } from './parts.js';
import { Prober } from './probes/prober.js';

/** The parts outside the core that this hub's platform and settings call for. */
export function optionalParts(hub: Hub): Part[] {
  const { settings, reading, roster, isActive } = hub;
  const parts = [...nodeAgentParts(hub), ...orphanParts(hub), new Prober(hub), pauseOnPages(hub)];
  if (settings.journalAge !== 'off') parts.push(new JournalWriter(hub, settings.journalAge));
  const namespace = settings.argocdNamespace;
  if (namespace !== undefined && reading.defaults.mode !== 'observe' && reading.platform.name !== 'argocd') {
    parts.push({
      run: (signal) =>
        copyStatesToArgocd({ ...hub, namespace, mayWrite: () => isActive() && roster.isFresh() }, signal),
    });
  }
  return parts;
}
