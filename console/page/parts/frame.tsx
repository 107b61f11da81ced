import type { UseQueryResult } from '@tanstack/react-query';
import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { formatAge } from '../../../domain/text/age.js';
import type { Answer, Overview } from '../../api.js';
import { ReadOnlyContext } from '../actions/provider.js';
import { sentence } from '../words.js';
import { Notice, ToneIcon } from './layout.js';
import { ThemeChoice } from './theme.js';
import { Age, ClockContext, useSeconds } from './time.js';

const staleAfterMs = 15_000;
let lastLocation = window.location.pathname;

interface FrameProps<View> {
  title: string;
  query: UseQueryResult<Answer<View>>;
  children: (view: View, overview: Overview) => ReactNode;
}

/** What every page has: the way to the others, and a frank word on how old its data is. */
export function Frame<View>({ title, query, children }: FrameProps<View>): ReactNode {
  // A filter that is changed while the server is away must not take the last answer off the screen.
  const last = useRef<{ answer: Answer<View>; localMs: number }>(undefined);
  if (query.data && !query.isPlaceholderData)
    last.current = { answer: query.data, localMs: query.dataUpdatedAt - query.data.ageMs };
  const { answer, localMs = 0 } = last.current ?? {};
  const { overview, view, readOnly = true } = answer ?? {};

  const ageMs = useSeconds() - localMs;
  const problem = query.error?.message ?? answer?.problem;
  const stale = overview !== undefined && (problem !== undefined || ageMs > staleAfterMs);
  const time = overview?.time;
  const clock = useMemo(
    () => ({ readMs: Date.parse(time ?? ''), localMs: stale ? undefined : localMs }),
    [time, stale, localMs],
  );
  const content = useMemo(() => overview && view !== undefined && children(view, overview), [children, view, overview]);

  const [location] = useLocation();
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    // After a link, a keyboard and a screen reader go on from the top of the new page.
    if (location === lastLocation) return;
    lastLocation = location;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [location]);

  return (
    <ClockContext value={clock}>
      <ReadOnlyContext value={readOnly}>
        <title>{`${title} · rollcall`}</title>
        <button className="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <TopBar answer={answer} freshness={stale ? 'Stale' : overview ? 'Live' : undefined} />
        <main ref={main} tabIndex={-1}>
          {stale && (
            <Notice tone="bad" title="This is stale.">
              {sentence(problem ?? 'the servers are slow to answer')}{' '}
              <span aria-live="off">What you see was read {formatAge(ageMs)} ago.</span>
            </Notice>
          )}
          {!overview && problem && (
            <Notice tone="bad" title="The fleet cannot be read.">
              {sentence(problem)} This page keeps trying.
            </Notice>
          )}
          {!overview && !problem && <p className="empty">Reading the fleet…</p>}
          {overview && !stale && <HubNotices overview={overview} />}
          {content}
        </main>
      </ReadOnlyContext>
    </ClockContext>
  );
}

function TopBar({ answer, freshness }: { answer?: Answer<unknown>; freshness?: 'Live' | 'Stale' }): ReactNode {
  const [location] = useLocation();
  const { hub, incidents = [] } = answer?.overview ?? {};
  return (
    <header className="top">
      <Link href="/" className="brand">
        <img src="/assets/icon.svg" alt="" /> rollcall
      </Link>
      <nav aria-label="Pages">
        <Link href="/" aria-current={location === '/' ? 'page' : undefined}>
          Fleet
        </Link>
        <Link href="/incidents" aria-current={location === '/incidents' ? 'page' : undefined}>
          Incidents {incidents.length > 0 && <span className="badge bad">{incidents.length} open</span>}
        </Link>
      </nav>
      <div className="about">
        {hub && (
          <span className="where">
            {answer?.apiServer} · {hub.platform}
            {hub.mode && ` · ${hub.mode}`}
          </span>
        )}
        {answer?.readOnly && <span className="tag">Read-only</span>}
        {freshness && (
          <span className="freshness">
            <ToneIcon tone={freshness === 'Live' ? 'good' : 'bad'} /> {freshness}
          </span>
        )}
        <ThemeChoice />
      </div>
    </header>
  );
}

function HubNotices({ overview: { hub, warnings } }: { overview: Overview }): ReactNode {
  return (
    <>
      {hub.state === 'deaf' && (
        <Notice tone="bad" title="The hub is deaf.">
          {hub.lastPulse ? (
            <span aria-live="off">
              Its last pulse was <Age at={hub.lastPulse} ago />.
            </span>
          ) : (
            'It has written no pulse.'
          )}{' '}
          No silence counts, nothing is evicted, and the states here may be old.
        </Notice>
      )}
      {hub.ailing && (
        <Notice tone="bad" title="The hub cannot reach Temporal or the API server.">
          It still hears beats, but verdicts and evictions wait, so the states here may be old.
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warn" title="Part of the picture is missing.">
          {warnings.map(sentence).join(' ')}
        </Notice>
      )}
    </>
  );
}
