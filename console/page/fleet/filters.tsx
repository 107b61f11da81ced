import { type ReactNode, useEffect, useRef } from 'react';
import { states } from '../../../domain/liveness/standing.js';
import type { MapGroup, Overview, Remark } from '../../api.js';
import { type Changes, useAddress } from '../address.js';
import { StateIcon } from '../parts/state.js';
import { figure } from '../words.js';

const remarks: Record<Remark, string> = {
  waiting: 'Eviction waits',
  held: 'Held',
  unwitnessed: 'No witness that works',
  disagreeing: 'Stock controller disagrees',
  problems: 'Needs mending',
};

export function useFilters(): [params: URLSearchParams, filter: (changes: Changes) => void] {
  const [params, change] = useAddress();
  return [params, (changes) => change({ ...changes, page: undefined })];
}

/** The map's legend, with counts. Each entry narrows the map and the list to its state. */
export function StateFilter({ counts }: { counts: Overview['counts'] }): ReactNode {
  const [params, filter] = useFilters();
  const chosen = params.get('state')?.split(',') ?? [];
  const toggled = (state: string): string | undefined =>
    (chosen.includes(state) ? chosen.filter((each) => each !== state) : [...chosen, state]).join() || undefined;
  return (
    <div className="choices" role="group" aria-label="Filter by state">
      {states.toReversed().map((state) => (
        <button key={state} aria-pressed={chosen.includes(state)} onClick={() => filter({ state: toggled(state) })}>
          <StateIcon state={state} /> <b>{figure(counts[state])}</b> {state}
        </button>
      ))}
    </div>
  );
}

export function Filters({ groups }: { groups: MapGroup[] }): ReactNode {
  const [params, filter] = useFilters();
  const search = useRef<HTMLInputElement>(null);
  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent): void {
      if (event.key !== '/' || (event.target as Element).closest('input, select, dialog')) return;
      event.preventDefault();
      search.current?.focus();
    }
    addEventListener('keydown', focusOnSlash);
    return () => removeEventListener('keydown', focusOnSlash);
  }, []);

  // A label's value has no space, so this cannot be a group's name.
  const everyGroup = 'All groups';
  const group = params.get('group') ?? everyGroup;
  const names = new Set([everyGroup, ...groups.map(({ name }) => name), group]);
  const set = ['q', 'state', 'group', 'only'].filter((name) => params.has(name));
  return (
    <div className="filters" role="search">
      {set.length > 0 && (
        <button
          className="quiet"
          onClick={() => (filter(Object.fromEntries(set.map((name) => [name, undefined]))), search.current?.focus())}
        >
          Clear filters
        </button>
      )}
      <input
        ref={search}
        type="search"
        aria-label="Search"
        aria-keyshortcuts="/"
        placeholder="Name, group or reason  /"
        value={params.get('q') ?? ''}
        onChange={({ target }) => filter({ q: target.value || undefined })}
      />
      <select
        aria-label="Group"
        value={group}
        onChange={({ target }) => filter({ group: target.value === everyGroup ? undefined : target.value })}
      >
        {[...names].map((name) => (
          <option key={name} value={name}>
            {name || 'No group'}
          </option>
        ))}
      </select>
      <select
        aria-label="Show only"
        value={params.get('only') ?? ''}
        onChange={({ target }) => filter({ only: target.value || undefined })}
      >
        <option value="">All clusters</option>
        {Object.entries(remarks).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}
