import type { ReactNode } from 'react';
import { diagnosisWord } from '../../../domain/text/diagnosis.js';
import type { ClusterStatus } from '../../../reports/status/clusters.js';
import type { FleetView } from '../../api.js';
import { ClusterTable } from '../parts/table.js';
import { Age, Countdown } from '../parts/time.js';

function notesOf(cluster: ClusterStatus): ReactNode {
  const { state, reason, message, diagnosis, incident, hold, accepted, deleting, disagreement, witness, problems } =
    cluster;
  const tags = [
    witness.state !== 'none' && diagnosisWord(diagnosis),
    incident && 'in an incident',
    hold && 'held',
    !accepted && 'not accepted',
    deleting && 'being deleted',
    disagreement && `stock controller: ${disagreement.stock}`,
    witness.state === 'fails' && state === 'ready' && 'witness fails',
    problems.length > 0 && 'needs mending',
  ].filter((tag) => typeof tag === 'string');
  return (
    <>
      {state !== 'ready' && reason && <span title={message}>{reason}</span>}
      {tags.map((tag) => (
        <span key={tag} className="tag">
          {tag}
        </span>
      ))}
    </>
  );
}

const columns: Record<string, (cluster: ClusterStatus) => ReactNode> = {
  Group: ({ group }) => group,
  For: ({ since }) => since && <Age at={since} />,
  'Last beat': ({ lastBeat }) => (lastBeat ? <Age at={lastBeat} ago /> : 'none'),
  Eviction: ({ waiting, evictionDue }) =>
    waiting ? (
      <span title={waiting.message}>waits: {waiting.reason}</span>
    ) : (
      evictionDue && (
        <>
          due <Countdown to={evictionDue} />
        </>
      )
    ),
  Notes: notesOf,
};

export function FleetList({ list }: Pick<FleetView, 'list'>): ReactNode {
  return list.total > 0 ? <ClusterTable list={list} columns={columns} /> : <p className="empty">No cluster matches.</p>;
}
