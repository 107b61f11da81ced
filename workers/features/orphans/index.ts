import { orphanActivities } from '../../../activities/orphans/index.js';
import { Teller } from '../../../activities/orphans/teller.js';
import { isBraked } from '../../../domain/orphans/census.js';
import { dueMsOf } from '../../../domain/orphans/gate.js';
import type { Pending } from '../../../domain/orphans/pending.js';
import type { Hub, Part } from '../parts.js';
import { Board } from './board.js';
import { keepCensus } from './census.js';
import { Survey } from './survey.js';
import { wakeWorkflows } from './waker.js';

/** Only Open Cluster Management has works. */
export function orphanParts(hub: Hub): Part[] {
  const { reading, view, settings, events, metrics, log } = hub;
  if (reading.platform.name !== 'ocm') return [];
  const board = new Board(hub);
  const survey = new Survey(hub);
  registerGauges(hub, board);
  const teller = new Teller(events, metrics, log);
  return [
    {
      run: (signal) =>
        Promise.all([
          board.run(signal),
          survey.run(signal),
          keepCensus(hub, board, survey, signal),
          wakeWorkflows(hub, board, survey, signal),
        ]),
      activities: orphanActivities({ ...hub, members: view.members, brakeThreshold: settings.brakeThreshold, teller }),
      claims: (moment) => board.claims(moment),
    },
  ];
}

function registerGauges({ metrics, view }: Hub, board: Board): void {
  const sum = (name: string, help: string, of: (pending: Pending) => number): void =>
    metrics.gauge(name, help, [], () => [[{}, [...board.pending.values()].reduce((all, each) => all + of(each), 0)]]);
  sum('orphans_pending', 'Orphans that have not been deleted.', ({ count }) => count);
  sum('orphans_unowned', 'AppliedManifestWorks with no agent id, which are kept.', ({ unowned }) => unowned);
  sum('orphan_clusters', 'Clusters with orphans.', ({ count }) => Number(count > 0));
  sum('orphan_clusters_overdue', 'Clusters with an orphan whose delay is over.', ({ starts, delayMs }) =>
    Number(starts.some((start) => dueMsOf(start, delayMs) <= (view.moment()?.nowMs ?? -Infinity))),
  );
  metrics.gauge('orphan_brake', "1 while the orphans' brake is on.", [], () => [[{}, Number(isBraked(board.census))]]);
}
