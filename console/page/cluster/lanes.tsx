import { scaleUtc } from 'd3-scale';
import type { ReactNode } from 'react';
import type { Change } from '../../../domain/history/changes.js';
import type { Span } from '../../../domain/journal/spans.js';
import { states } from '../../../domain/liveness/standing.js';
import { formatAge } from '../../../domain/text/age.js';
import { isState } from '../parts/state.js';
import { stamp } from '../words.js';

interface LanesProps {
  lanes: Record<string, Change[]>;
  shown: Span;
  nowMs: number;
  /** When the hub could not hear. */
  unknown: Span[];
}

function tickLabel(tick: Date, spanMs: number): string {
  const text = stamp(tick.getTime());
  if (text.endsWith('00:00:00')) return text.slice(5, 10);
  return spanMs < 5 * 60_000 ? text.slice(11) : text.slice(11, 16);
}

/** States over time, in a lane for each outcome. Each state has a pattern of its own. */
export function Lanes({ lanes, shown, nowMs, unknown }: LanesProps): ReactNode {
  const scale = scaleUtc([shown.fromMs, shown.untilMs], [0, 100]).clamp(true);
  const inView = ({ fromMs, untilMs }: Span): boolean => untilMs > shown.fromMs && fromMs < shown.untilMs;
  const place = ({ fromMs, untilMs }: Span): object => ({
    left: `${scale(fromMs)}%`,
    right: `${100 - scale(untilMs)}%`,
  });
  const drawn = new Set<string>();

  function spellsOf(changes: Change[]): ReactNode {
    const turns = changes.filter(({ to }) => to !== 'eviction-announced');
    return turns.map(({ to, atMs, reason, ahead }, at) => {
      const spell = { fromMs: atMs, untilMs: turns[at + 1]?.atMs ?? Infinity };
      if (!isState(to) || !inView(spell)) return null;
      drawn.add(to);
      const length = ahead ? 'if nothing changes' : `for ${formatAge(Math.min(spell.untilMs, nowMs) - atMs)}`;
      const title = `${to}${reason ? ` (${reason})` : ''} from ${stamp(atMs)} UTC, ${length}`;
      return <i key={at} className={`spell ${to}`} style={place(spell)} title={title} />;
    });
  }
  function announcementsOf(changes: Change[]): ReactNode {
    const announced = changes.filter(
      ({ to, atMs }) => to === 'eviction-announced' && inView({ fromMs: atMs, untilMs: atMs }),
    );
    if (announced.length > 0) drawn.add('announced');
    return announced.map(({ atMs }) => (
      <i
        key={atMs}
        className="spell announced"
        style={{ left: `${scale(atMs)}%` }}
        title={`eviction announced at ${stamp(atMs)} UTC`}
      />
    ));
  }
  const describe = (changes: Change[]): string =>
    changes
      .slice(-8)
      .map(({ to, atMs }) => `${to} at ${stamp(atMs)}`)
      .join(', ');

  const deaf = unknown.filter(inView);
  const rows = Object.entries(lanes).map(([name, changes]) => (
    <div key={name} className="lane">
      <span>{name}</span>
      <div role="img" aria-label={`${name}: ${describe(changes)}`}>
        {spellsOf(changes)}
        {announcementsOf(changes)}
        {deaf.map((span) => (
          <i
            key={span.fromMs}
            className="spell deaf"
            style={place(span)}
            title={`the hub could not hear from ${stamp(span.fromMs)} UTC`}
          />
        ))}
        {shown.untilMs > nowMs && <i className="spell ahead" style={place({ fromMs: nowMs, untilMs: Infinity })} />}
      </div>
    </div>
  ));
  const legend = [
    ...states.filter((state) => drawn.has(state)).map((state) => [state, state]),
    ...(drawn.has('announced') ? [['announced', 'eviction announced']] : []),
    ...(deaf.length > 0 ? [['deaf', 'the hub could not hear']] : []),
    ...(shown.untilMs > nowMs ? [['ahead', 'ahead, if nothing changes']] : []),
  ];
  return (
    <figure className="lanes">
      {rows}
      <div className="lane axis" aria-hidden>
        <span>UTC</span>
        <div>
          {scale
            .ticks(6)
            .filter((tick) => scale(tick) < 92)
            .map((tick) => (
              <span key={tick.getTime()} style={{ left: `${scale(tick)}%` }}>
                {tickLabel(tick, shown.untilMs - shown.fromMs)}
              </span>
            ))}
        </div>
      </div>
      <figcaption>
        {legend.map(([kind, name]) => (
          <span key={kind}>
            <i className={`spell ${kind}`} /> {name}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}
