import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Answer, ClusterView, Overview } from '../../api.js';
import { ActionButton } from '../actions/provider.js';
import { incidentPath } from '../address.js';
import { Frame } from '../parts/frame.js';
import { Facts, Notice, Outward, Panel } from '../parts/layout.js';
import { StateBadge } from '../parts/state.js';
import { Age, Countdown, Stamp } from '../parts/time.js';
import { usePolled } from '../server.js';
import { capitalised, counted, sentence } from '../words.js';
import { ImpactOf } from './impact.js';
import { Past } from './past.js';

export function ClusterPage({ name }: { name: string }): ReactNode {
  const query = usePolled<Answer<ClusterView | null>>(`clusters/${encodeURIComponent(name)}`);
  return (
    <Frame title={name} query={query}>
      {(view, overview) =>
        view ? (
          <>
            <Heading view={view} overview={overview} />
            {view.status.problems.map((problem) => (
              <Notice key={problem} tone="warn">
                {problem}
              </Notice>
            ))}
            <div className="columns">
              <Now view={view} />
              <Next view={view} />
            </div>
            <Past name={name} settings={view.settings} />
          </>
        ) : (
          <>
            <h1>There is no cluster named {name}</h1>
            <p>
              It may have been deleted.{' '}
              <Link href={`/?${new URLSearchParams({ q: name }).toString()}`}>Search the fleet</Link>
            </p>
          </>
        )
      }
    </Frame>
  );
}

function Heading({ view: { status, temporalUrl }, overview }: { view: ClusterView; overview: Overview }): ReactNode {
  const { name: cluster, state, hold } = status;
  const evictable = (state === 'silent' || state === 'unhealthy') && overview.hub.mode === 'enforce';
  return (
    <div className="heading">
      <h1>
        {cluster} <StateBadge state={state} />
      </h1>
      <div className="buttons">
        <Outward href={temporalUrl}>Temporal UI</Outward>
        {state !== 'evicted' && (
          <ActionButton intent={{ action: 'hold', cluster }}>{hold ? 'Change hold' : 'Hold'}</ActionButton>
        )}
        {hold && <ActionButton intent={{ action: 'release', cluster }}>Release</ActionButton>}
        {evictable && (
          <ActionButton intent={{ action: 'evict', cluster }} danger>
            Evict
          </ActionButton>
        )}
      </div>
    </div>
  );
}

/** "Word: the rest", with the word in bold. */
function Reasoned({ text }: { text: string }): ReactNode {
  const [, word, rest = text] = /^(\w+): (.*)/s.exec(text) ?? [];
  return (
    <>
      {word && <b>{word}: </b>}
      {rest}
    </>
  );
}

function Witness({ witness: { state, url, tried, detail } }: Pick<ClusterView['status'], 'witness'>): ReactNode {
  if (state === 'none')
    return 'None: the hub has no address and CA for its API server, so only its agent speaks for it';
  return (
    <>
      {url}
      <p className="muted">
        {tried ? (
          <>
            {state === 'works' ? 'Worked' : 'Failed'} when it was tried <Age at={tried} ago />: {detail}
          </>
        ) : (
          'Not tried yet'
        )}
      </p>
    </>
  );
}

function Now({ view: { status } }: { view: ClusterView }): ReactNode {
  const { state, since, reason, message, lastBeat, agentVersion, diagnosis, witness, group, disagreement } = status;
  return (
    <Panel title="Now">
      <Facts
        facts={{
          'Known as': status.displayName,
          State: (
            <>
              {capitalised(state)}{' '}
              {since && (
                <>
                  for <Age at={since} />, since <Stamp at={since} />
                </>
              )}
            </>
          ),
          Reason: reason && <Reasoned text={message ? `${reason}: ${message}` : reason} />,
          'Last beat': lastBeat ? (
            <>
              <Age at={lastBeat} ago />
              {agentVersion && `, from agent ${agentVersion}`}
            </>
          ) : (
            'None in the store'
          ),
          Diagnosis: diagnosis && <Reasoned text={diagnosis} />,
          'Last probe': status.probe && `No answer: ${status.probe}`,
          Witness: <Witness witness={witness} />,
          'Stock controller': disagreement && `Disagrees, and says ${disagreement.stock}`,
          Group: group && <Link href={`/?${new URLSearchParams({ group }).toString()}`}>{group}</Link>,
        }}
      />
    </Panel>
  );
}

function Next({ view: { status, settings, next, obstacles, orphans } }: { view: ClusterView }): ReactNode {
  const { name, state, hold, incident, evictionDue } = status;
  return (
    <Panel title="What comes next">
      <Facts
        facts={{
          Next:
            next.atMs === undefined ? (
              sentence(next.what)
            ) : (
              <>
                {capitalised(next.what)}{' '}
                <b>
                  <Countdown to={next.atMs} />
                </b>
                , at <Stamp at={next.atMs} />
              </>
            ),
          'In the way': obstacles?.length ? (
            <ul>
              {obstacles.map((obstacle) => (
                <li key={obstacle}>
                  <Reasoned text={obstacle} />
                </li>
              ))}
            </ul>
          ) : (
            obstacles && evictionDue && 'Nothing but the rate limit'
          ),
          Incident: incident && <Link href={incidentPath(incident)}>{incident}</Link>,
          Hold: hold && (
            <>
              Ends <Countdown to={hold.until} />
              {hold.reason && `: ${hold.reason}`}
            </>
          ),
          Orphans:
            orphans &&
            `${counted(orphans.count, 'orphaned work')} pending${orphans.waiting ? `, ${orphans.waiting}` : ''}`,
          Timings: `A beat every ${settings.heartbeatInterval}, grace period ${settings.gracePeriod}, eviction delay ${settings.evictionDelay}`,
          'If evicted': state !== 'evicted' && <ImpactOf cluster={name} />,
        }}
      />
    </Panel>
  );
}
