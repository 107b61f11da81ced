import { copyStatesToArgocd } from './argocd.js';
import { JournalWriter } from './journal.js';
import { nodeAgentParts } from './nodes/index.js';
import { orphanParts } from './orphans/index.js';
import type { Hub, Part } from './parts.js';
import { Prober } from './probes/prober.js';
import { Profiles } from './profiles.js';
import { showPauseInTemporal } from './show-pause.js';

/** The parts outside the core that this hub's platform and settings call for. */
export function optionalParts(hub: Hub): Part[] {
  const { settings, reading } = hub;
  const parts = [...nodeAgentParts(hub), ...orphanParts(hub), new Prober(hub), showPauseInTemporal(hub)];
  if (settings.journalAge !== 'off') parts.push(new JournalWriter(hub, settings.journalAge));
  const namespace = settings.argocdNamespace;
  const writes = reading.defaults.mode !== 'observe';
  if (namespace !== undefined && writes && reading.platform.name !== 'argocd') {
    const skips = settings.argocdSkip === true;
    parts.push({
      run: (signal) => copyStatesToArgocd({ ...hub, namespace, skips, mayWrite: hub.isInCharge }, signal),
    });
  }
  if (settings.publishClusterProfiles !== undefined) {
    if (writes) parts.push(new Profiles(hub, settings.publishClusterProfiles));
    else hub.log.warn('no ClusterProfile is published, because the mode is observe');
  }
  return parts;
}
