import { orphanActivities } from '../../../activities/orphans/index.js';
import { OrphanEvents } from '../../../activities/orphans/events.js';
import { Turns } from '../../../activities/orphans/turns.js';
import { isBraked } from '../../../domain/orphans/census.js';
import { dueMsOf } from '../../../domain/orphans/gate.js';
import type { Pending } from '../../../domain/orphans/pending.js';
import type { Hub, Part } from '../parts.js';
import { OrphanView } from './view.js';
import { keepCensus } from './census.js';
import { Inventories } from './inventories.js';
import { workflowWaker } from './waker.js';

/** Only Open Cluster Management has works. */
export function orphanParts(hub: Hub): Part[] {
  const { reading, view, settings, events, metrics, log } = hub;
  if (reading.platform.name !== 'ocm') return [];
  const orphanView = new OrphanView(hub);
  const turns = new Turns();
  const inventories = new Inventories(hub, turns);
  registerGauges(hub, orphanView);
  const orphanEvents = new OrphanEvents(events, metrics, log);
  return [
    workflowWaker(hub, orphanView, inventories),
    {
      run: (signal) =>
        Promise.all([
          orphanView.run(signal),
          inventories.run(signal),
          keepCensus(hub, orphanView, inventories, signal),
        ]),
      activities: orphanActivities({
        ...hub,
        members: view.members,
        brakeThreshold: settings.brakeThreshold,
        orphanEvents,
        turns,
      }),
      claims: (moment) => orphanView.claims(moment),
    },
  ];
}

function registerGauges({ metrics, view }: Hub, orphanView: OrphanView): void {
  const sum = (name: string, help: string, of: (pending: Pending) => number): void =>
    metrics.single(name, help, () => [...orphanView.pending.values()].reduce((all, each) => all + of(each), 0));
  sum('orphans_pending', 'Orphans that have not been deleted.', ({ count }) => count);
  sum('orphans_unowned', 'AppliedManifestWorks with no agent id, which are kept.', ({ unowned }) => unowned);
  sum('orphan_clusters', 'Clusters with orphans.', ({ count }) => Number(count > 0));
  sum('orphan_clusters_overdue', 'Clusters with an orphan whose delay is over.', ({ starts, delayMs }) =>
    Number(starts.some((start) => dueMsOf(start, delayMs) <= (view.moment()?.nowMs ?? -Infinity))),
  );
  metrics.single('orphan_brake', "1 while the orphans' brake is on.", () => isBraked(orphanView.census));
}
