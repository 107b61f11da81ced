import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { formatAge } from '../../../domain/text/age.js';
import type { Answer, ClosedIncident, IncidentSummary } from '../../api.js';
import { incidentPath } from '../address.js';
import { Frame } from '../parts/frame.js';
import { Notice, Panel } from '../parts/layout.js';
import { Age } from '../parts/time.js';
import { usePolled } from '../server.js';
import { counted, sentence, stamp } from '../words.js';

export const useClosedIncidents = (): UseQueryResult<ClosedIncident[]> => usePolled('closed-incidents', 5_000);

export const titleOf = ({ group, size }: IncidentSummary): string =>
  `${counted(size, 'cluster')} down ${group === undefined ? 'in the fleet' : `in ${group}`}`;

export function IncidentsPage(): ReactNode {
  const query = usePolled<Answer<null>>('overview');
  return (
    <Frame title="Incidents" query={query}>
      {(_, { incidents, hub }) => (
        <>
          <div>
            <h1>
              {hub.state === 'unknown'
                ? 'Incidents cannot be read'
                : incidents.length > 0
                  ? `${counted(incidents.length, 'incident')} open`
                  : 'No incident is open'}
            </h1>
            <p className="muted">
              Clusters that go down together wait in one incident, and none is evicted until it is approved.
            </p>
          </div>
          {incidents.map((incident) => (
            <Panel
              key={incident.id}
              title={titleOf(incident)}
              aside={<Link href={incidentPath(incident.id)}>{incident.id}</Link>}
            >
              <p>
                {sentence(incident.message)} It opened <Age at={incident.opened} ago />.
              </p>
            </Panel>
          ))}
          <Closed />
        </>
      )}
    </Frame>
  );
}

function Closed(): ReactNode {
  const { data = [], error } = useClosedIncidents();
  if (error)
    return (
      <Notice tone="warn" title="Earlier incidents cannot be read.">
        {sentence(error.message)}
      </Notice>
    );
  if (data.length === 0) return null;
  return (
    <Panel title="Closed, newest first">
      <ol className="story">
        {data.map(({ id, openedMs, why, closedMs, ending }) => (
          <li key={id}>
            <Link href={incidentPath(id)}>{stamp(openedMs ?? closedMs)}</Link>
            <span>{openedMs !== undefined && `lasted ${formatAge(closedMs - openedMs)}`}</span>
            <span>
              {why && sentence(why)} <span className="muted">Closed: {ending}.</span>
            </span>
          </li>
        ))}
      </ol>
    </Panel>
  );
}
