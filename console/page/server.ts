import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';

/** How the page talks to the console's server. */

const answerWithinMs = 30_000;
const typingRestMs = 250;

async function ask<T>(path: string, init: RequestInit): Promise<T> {
  const response = await fetch(`/api/${path}`, init).catch((cause: unknown) => {
    throw new Error('The console does not answer. Is rollcall console still running?', { cause });
  });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}

/** Asks again and again while the page is in view. The last answer stays while a new path's is on its way. */
export function usePolled<T>(path: string, everyMs = 2_000, enabled = true): UseQueryResult<T> {
  return useQuery({
    queryKey: [path],
    queryFn: ({ signal }) => ask<T>(path, { signal: AbortSignal.any([signal, AbortSignal.timeout(answerWithinMs)]) }),
    refetchInterval: everyMs,
    placeholderData: keepPreviousData,
    enabled,
  });
}

/** Asks once for what an action would do. The answer must not change between being read and being confirmed. */
export function usePlan<T>(path: string): UseQueryResult<T> {
  return useQuery({
    queryKey: ['plan', path],
    async queryFn({ signal }) {
      // A path that changes with each key is asked for only once the typing rests.
      await new Promise((resolve) => setTimeout(resolve, typingRestMs));
      return ask<T>(`actions/${path}`, { signal });
    },
    staleTime: 'static',
    gcTime: 0,
  });
}

export const post = <T>(path: string, body: unknown): Promise<T> =>
  ask(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
