import { type ReactNode, useState } from 'react';
import type { Change } from '../../../domain/history/changes.js';
import type { Span } from '../../../domain/journal/spans.js';
import type { PastView, WhatIfView } from '../../api.js';
import { useAddress } from '../address.js';
import { Notice, Panel } from '../parts/layout.js';
import { isState, StateBadge } from '../parts/state.js';
import { usePolled } from '../server.js';
import { sentence, stamp } from '../words.js';
import { Lanes } from './lanes.js';
import { Outcome, useOtherSettings, WhatIfControls } from './what-if.js';

const hourMs = 3_600_000;
const ranges = { outage: 'Last outage', '1h': '1 hour', '24h': '24 hours', '168h': '7 days', all: 'All' };
const everyMs = 4_000;
const firstLines = 12;

function spanOf(range: string, { fromMs, untilMs, changes }: PastView, all: Change[]): Span {
  let span = { fromMs, untilMs };
  if (/^\d+h$/.test(range)) span.fromMs = Math.max(fromMs, untilMs - parseInt(range) * hourMs);
  const lastDown = changes.findLastIndex(({ to }) => to === 'silent' || to === 'unhealthy');
  if (range === 'outage' && lastDown >= 0) {
    const beganMs = changes[changes.slice(0, lastDown).findLastIndex(({ to }) => to === 'ready') + 1]?.atMs ?? fromMs;
    const endedMs = changes.slice(lastDown).find(({ to }) => to === 'ready')?.atMs ?? untilMs;
    const marginMs = Math.max(60_000, (endedMs - beganMs) / 2);
    span = { fromMs: Math.max(fromMs, beganMs - marginMs), untilMs: Math.min(untilMs, endedMs + marginMs) };
  }
  // What lies ahead is shown while it leaves the past most of the room.
  const lengthMs = Math.max(1_000, span.untilMs - span.fromMs);
  const ahead = all
    .filter(({ ahead, atMs }) => ahead && atMs < span.untilMs + lengthMs)
    .map(({ atMs }) => atMs + lengthMs / 12);
  return { fromMs: span.fromMs, untilMs: Math.max(span.fromMs + lengthMs, ...ahead) };
}

export function Past({ name, settings }: { name: string; settings: Record<string, string> }): ReactNode {
  const [params, change] = useAddress();
  const path = `clusters/${encodeURIComponent(name)}`;
  const { data: past, error } = usePolled<PastView>(`${path}/past`, everyMs);
  const other = useOtherSettings();
  const asked = other.size > 0 && past?.hasHistory === true;
  const supposed = usePolled<WhatIfView>(`${path}/what-if?${other.toString()}`, everyMs, asked);
  const whatIf = asked && !supposed.error ? supposed.data : undefined;

  const range = params.get('range') ?? 'all';
  const choices = (
    <div className="choices" role="group" aria-label="Period">
      {Object.entries(ranges).map(([value, label]) => (
        <button
          key={value}
          aria-pressed={value === range}
          onClick={() => change({ range: value === 'all' ? undefined : value })}
        >
          {label}
        </button>
      ))}
    </div>
  );
  // The second lane is there from the start, or it would push a slider from under the mouse.
  const actual = whatIf
    ? [...(past?.changes ?? []), ...whatIf.actual.filter(({ ahead }) => ahead)]
    : (past?.changes ?? []);
  const lanes = { Actual: actual, ...(past?.hasHistory && { 'What if': whatIf?.other ?? actual }) };
  return (
    <>
      <Panel title="States over time" aside={choices}>
        {[...(error ? [error.message] : []), ...(past?.warnings ?? [])].map((warning) => (
          <Notice key={warning} tone="warn">
            {sentence(warning)}
          </Notice>
        ))}
        {!past && !error && <p className="empty">Reading its history…</p>}
        {past && past.changes.length > 0 && (
          <Lanes
            lanes={lanes}
            shown={spanOf(range, past, Object.values(lanes).flat())}
            nowMs={past.untilMs}
            unknown={past.unknown}
          />
        )}
        {past?.hasHistory && (
          <WhatIfControls settings={settings}>
            {asked && supposed.error && <Notice tone="warn">{sentence(supposed.error.message)}</Notice>}
            {whatIf && <Outcome whatIf={whatIf} />}
          </WhatIfControls>
        )}
      </Panel>
      {past && past.lines.length > 0 && <Story lines={past.lines} />}
    </>
  );
}

function Story({ lines }: Pick<PastView, 'lines'>): ReactNode {
  const [count, setCount] = useState(firstLines);
  return (
    <Panel title="What happened, newest first">
      <ol className="story">
        {lines
          .slice(-count)
          .reverse()
          .map(({ atMs, kind, text }, at) => (
            <li key={at}>
              <time>{stamp(atMs)}</time>
              <span>{isState(kind) ? <StateBadge state={kind} /> : <span className="tag">{kind}</span>}</span>
              <span>{text}</span>
            </li>
          ))}
      </ol>
      {lines.length > count && (
        <p className="pager">
          <button onClick={() => setCount(count * 5)}>Show earlier</button>
        </p>
      )}
    </Panel>
  );
}
