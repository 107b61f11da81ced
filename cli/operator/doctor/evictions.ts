import { type WitnessState, witnessState } from '../../../domain/eviction/trials.js';
import { reasons } from '../../../domain/liveness/beat.js';
import { incidentsStatus } from '../../../reports/incidents.js';
import type { Fleet, Listed } from '../../../reports/status/fleet.js';
import type { Snapshot } from '../../../reports/status/snapshot.js';
import { counted } from '../../output/print.js';
import { type Finding, ok, unchecked, warning } from './finding.js';

/** What stands between a dead agent and the eviction of its cluster. */

const nameOf = ({ cluster }: Listed): string => cluster.name;

export function checkWitnesses({ listed }: Fleet): Finding[] {
  const accepted = listed.filter(({ cluster }) => cluster.accepted && !cluster.agentless);
  const inState = (state: WitnessState): Listed[] =>
    accepted.filter(({ cluster, trial }) => witnessState(cluster, trial) === state);
  const ifAny = (found: Listed[], finding: (clusters: string, found: Listed[]) => Finding): Finding[] =>
    found.length > 0 ? [finding(counted(found.length, 'cluster'), found)] : [];
  return [
    ...ifAny(inState('works'), (clusters) => ok(`the hub can ask the API server of ${clusters}`)),
    ...ifAny(inState('none'), (clusters, found) =>
      warning(
        `the hub has no witness for ${clusters}, and there cannot tell a dead agent from a dead cluster`,
        'Give each the URL and the CA of its API server, if the hub can reach it. See Witnesses in docs/operating.md.',
        found.map(nameOf),
      ),
    ),
    ...ifAny(inState('fails'), (clusters, found) =>
      warning(
        `the witness of ${clusters} did not work while the cluster was Ready`,
        'Correct the URL, the CA or the Secret, or open the way from the hub to that address.',
        found.map(({ cluster, trial }) => `${cluster.name}: ${cluster.witness?.url}: ${trial?.detail}`),
      ),
    ),
    ...ifAny(inState('untried'), (clusters, found) =>
      unchecked(
        `the witness of ${clusters} has not been tried`,
        'Run doctor again once they are Ready.',
        found.map(nameOf),
      ),
    ),
    ...ifAny(
      accepted.filter(({ standing }) => standing?.aliveBy !== undefined || standing?.reason === reasons.cannotCheck),
      (clusters, found) =>
        warning(
          `the agent of ${clusters} has stopped or cannot check`,
          'Mend the agent. Until then the cluster gets no new work, and is not evicted.',
          found.map(nameOf),
        ),
    ),
  ];
}

export function checkIncidents({ listed }: Fleet, snapshot: Snapshot | undefined): Finding[] {
  if (!snapshot?.pulse?.incidents) return [];
  const { open } = incidentsStatus(listed, snapshot);
  if (open.length === 0) return [ok('no incident is open')];
  return open.map(({ id, message, clusters }) =>
    warning(
      `incident ${id} is open. ${message}`,
      `Mend the common cause. If the clusters are really gone, run rollcall approve ${id}.`,
      clusters.map(({ name }) => name),
    ),
  );
}
