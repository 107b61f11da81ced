import { useSearchParams } from 'wouter';

/** All that a view shows is in its address, so that it can be shared and reloaded. */

export type Changes = Record<string, string | undefined>;

function withChanges(params: URLSearchParams, changes: Changes): URLSearchParams {
  const next = new URLSearchParams(params);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) next.delete(name);
    else next.set(name, value);
  }
  return next;
}

/** A change takes the place of the present address, so that Back leaves the view and does not undo each key. */
export function useAddress(): [params: URLSearchParams, change: (changes: Changes) => void] {
  const [params, setParams] = useSearchParams();
  return [params, (changes) => setParams((before) => withChanges(before, changes), { replace: true })];
}

export const clusterPath = (name: string): string => `/clusters/${encodeURIComponent(name)}`;
export const incidentPath = (id: string): string => `/incidents/${encodeURIComponent(id)}`;
