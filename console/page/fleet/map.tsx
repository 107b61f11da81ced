import { memo, type MouseEvent, type ReactNode, useCallback, useState } from 'react';
import { Link, useLocation } from 'wouter';
import { states } from '../../../domain/liveness/standing.js';
import type { MapCell, MapGroup } from '../../api.js';
import { clusterPath } from '../address.js';
import { shapes, StateBadge, StateIcon } from '../parts/state.js';
import { counted, figure } from '../words.js';
import { useFilters } from './filters.js';

const mostNamed = 48;
const mostGroups = 24;
/** A shape's 12 units, and a gap. */
const unit = 14;

const downIn = ({ cells }: MapGroup): number =>
  cells.filter(([, state]) => state !== 'ready' && state !== 'waiting').length;

/** Groups and clusters keep their places whatever their states, so that the eye learns the map. */
export function FleetMap({ groups, size }: { groups: MapGroup[]; size: number }): ReactNode {
  const [params, filter] = useFilters();
  const [showAll, setShowAll] = useState(false);
  const worst = new Set(
    groups
      .map((group) => ({ group, down: downIn(group), matches: Number(group.cells.some(([, , matches]) => matches)) }))
      .sort((a, b) => b.matches - a.matches || b.down - a.down)
      .slice(0, showAll ? undefined : mostGroups)
      .map(({ group }) => group),
  );
  const cellPx = size > 3_000 ? 6 : size > 600 ? 10 : 18;
  return (
    <>
      <div className={size > 600 ? 'map large' : 'map'}>
        {groups
          .filter((group) => worst.has(group))
          .map((group) => {
            const { name, cells } = group;
            const [down, chosen] = [downIn(group), params.get('group') === name];
            return (
              <div key={name} className={down > 0 ? 'group troubled' : 'group'}>
                <button aria-pressed={chosen} onClick={() => filter({ group: chosen ? undefined : name })}>
                  <b>{name || 'No group'}</b>
                  <span>
                    {down > 0 ? `${figure(down)} of ${figure(cells.length)} down` : counted(cells.length, 'cluster')}
                  </span>
                </button>
                {size <= mostNamed ? <Named cells={cells} /> : <Dense cells={cells} cellPx={cellPx} />}
              </div>
            );
          })}
      </div>
      {groups.length > mostGroups && (
        <p className="pager">
          {!showAll && <span>The {mostGroups} groups with the most clusters down</span>}
          <button onClick={() => setShowAll(!showAll)}>
            {showAll ? 'Show fewer' : `Show all ${figure(groups.length)}`}
          </button>
        </p>
      )}
    </>
  );
}

function Named({ cells }: { cells: MapCell[] }): ReactNode {
  return (
    <div className="named">
      {cells.map(([name, state, matches]) => (
        <Link
          key={name}
          href={clusterPath(name)}
          className={matches ? state : `${state} passed`}
          aria-label={`${name}, ${state}`}
        >
          <StateIcon state={state} />
          <span>{name}</span>
        </Link>
      ))}
    </div>
  );
}

/** One path for each state, however many clusters there are. A keyboard reaches the same clusters through the list. */
const Dense = memo(function Dense({ cells, cellPx }: { cells: MapCell[]; cellPx: number }): ReactNode {
  const [, navigate] = useLocation();
  const [columns, setColumns] = useState(20);
  const measure = useCallback(
    (element: HTMLDivElement) => {
      const observer = new ResizeObserver(() => setColumns(Math.max(1, Math.floor(element.clientWidth / cellPx))));
      observer.observe(element);
      return () => observer.disconnect();
    },
    [cellPx],
  );
  const rows = Math.ceil(cells.length / columns);
  const paths = new Map<string, string>();
  for (const [at, [, state, matches]] of cells.entries()) {
    const kind = matches ? state : `${state} passed`;
    paths.set(
      kind,
      `${paths.get(kind) ?? ''}M${(at % columns) * unit + 1} ${Math.floor(at / columns) * unit + 1}${shapes[state]}`,
    );
  }
  const tally = states.map((state) => `${cells.filter((cell) => cell[1] === state).length} ${state}`);
  return (
    <div className="dense" ref={measure}>
      <svg
        role="img"
        aria-label={tally.join(', ')}
        width={columns * cellPx}
        height={rows * cellPx}
        viewBox={`0 0 ${columns * unit} ${rows * unit}`}
      >
        {[...paths].map(([kind, path]) => (
          <path key={kind} className={kind} d={path} />
        ))}
      </svg>
      <Pointer {...{ cells, columns, cellPx }} onChoose={(name) => navigate(clusterPath(name))} />
    </div>
  );
});

interface PointerProps {
  cells: MapCell[];
  columns: number;
  cellPx: number;
  onChoose: (name: string) => void;
}

/** Lies over the cells and names the one under the mouse, so that a move of the mouse redraws none of them. */
function Pointer({ cells, columns, cellPx, onChoose }: PointerProps): ReactNode {
  const [at, setAt] = useState(-1);
  function indexAt({ currentTarget, clientX, clientY }: MouseEvent): number {
    const { left, top } = currentTarget.getBoundingClientRect();
    const column = Math.floor((clientX - left) / cellPx);
    return column < columns ? Math.floor((clientY - top) / cellPx) * columns + column : -1;
  }
  function choose(event: MouseEvent): void {
    const [name] = cells[indexAt(event)] ?? [];
    if (name) onChoose(name);
  }
  const [name, state] = cells[at] ?? [];
  const place = {
    left: (at % columns) * cellPx,
    top: Math.floor(at / columns) * cellPx,
    width: cellPx,
    height: cellPx,
  };
  return (
    <div
      className={state ? 'pointer over' : 'pointer'}
      aria-hidden
      onMouseMove={(event) => setAt(indexAt(event))}
      onMouseLeave={() => setAt(-1)}
      onClick={choose}
    >
      {state && (
        <div className={at % columns < columns / 2 ? 'ring' : 'ring right'} style={place}>
          <span className="tip">
            <b>{name}</b> <StateBadge state={state} />
          </span>
        </div>
      )}
    </div>
  );
}
