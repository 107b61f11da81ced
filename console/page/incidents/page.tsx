import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { IncidentMember } from '../../../reports/incidents.js';
import type { Answer, IncidentView } from '../../api.js';
import { ActionButton } from '../actions/provider.js';
import { useAddress } from '../address.js';
import { Frame } from '../parts/frame.js';
import { Facts, Outward, Panel } from '../parts/layout.js';
import { ClusterTable } from '../parts/table.js';
import { Age, Countdown, Stamp } from '../parts/time.js';
import { usePolled } from '../server.js';
import { counted, figure, sentence } from '../words.js';
import { titleOf, useClosedIncidents } from './list.js';

const columns: Record<string, (member: IncidentMember) => ReactNode> = {
  Group: ({ group }) => group,
  'Down for': ({ downSince }) => downSince && <Age at={downSince} />,
  Approved: ({ approved }) => (approved ? 'yes' : 'no'),
  Reason: ({ reason }) => reason,
  'On approval': ({ evictedOnApproval, onApproval }) => (evictedOnApproval ? <b>{onApproval}</b> : onApproval),
};

export function IncidentPage({ id }: { id: string }): ReactNode {
  const [params] = useAddress();
  const query = usePolled<Answer<IncidentView | null>>(`incidents/${encodeURIComponent(id)}?${params.toString()}`);
  return (
    <Frame title={`Incident ${id}`} query={query}>
      {(view, { hub }) =>
        view ? (
          <Open view={view} />
        ) : hub.state === 'unknown' ? (
          <h1>Incident {id} cannot be read</h1>
        ) : (
          <NotOpen id={id} />
        )
      }
    </Frame>
  );
}

function Open({ view: { summary, members, temporalUrl } }: { view: IncidentView }): ReactNode {
  const { id, opened, message, approvedFrom, size, approved, evictable, causes } = summary;
  const mended = causes.some(({ rule }) => rule === 'budget') ? 'the eviction budget has room' : 'nearly all are back';
  return (
    <>
      <div className="heading">
        <h1>{titleOf(summary)}</h1>
        <div className="buttons">
          <Outward href={temporalUrl}>Temporal UI</Outward>
          <ActionButton intent={{ action: 'approve', incident: id }} danger>
            Approve
          </ActionButton>
        </div>
      </div>
      <Panel title={`Incident ${id}`}>
        <Facts
          facts={{
            Cause: sentence(message),
            Opened: (
              <>
                <Age at={opened} ago />, at <Stamp at={opened} />
              </>
            ),
            'On approval': (
              <>
                <b>
                  {figure(evictable)} of {counted(size, 'cluster')}
                </b>{' '}
                would be evicted, as things stand.
              </>
            ),
            'Approved so far': approved > 0 && counted(approved, 'cluster'),
            'If nobody acts': approvedFrom ? (
              <>
                incidentDelay approves it <Countdown to={approvedFrom} />.
              </>
            ) : (
              `Each cluster leaves it on recovery. It closes once ${mended}, and the rest get a new eviction delay.`
            ),
          }}
        />
      </Panel>
      <Panel title="Who is in it">
        <ClusterTable list={members} columns={columns} />
      </Panel>
    </>
  );
}

function NotOpen({ id }: { id: string }): ReactNode {
  const closed = useClosedIncidents().data?.find((each) => each.id === id);
  return (
    <>
      <h1>
        Incident {id} is {closed ? 'closed' : 'not open'}
      </h1>
      {closed && (
        <Panel title="How it went">
          <Facts
            facts={{
              Cause: closed.why && sentence(closed.why),
              Opened: closed.openedMs && <Stamp at={closed.openedMs} />,
              Closed: (
                <>
                  <Stamp at={closed.closedMs} />: {closed.ending}
                </>
              ),
            }}
          />
        </Panel>
      )}
      <p>
        <Link href="/incidents">All incidents</Link>
      </p>
    </>
  );
}
