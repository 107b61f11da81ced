import { keys } from '../protocol/names.js';

/** On a cluster Secret, this stops all of Argo CD's work on the cluster. It deletes nothing. */
export const skipKey = 'argocd.argoproj.io/skip-reconcile';

type Annotations = Record<string, string | undefined>;

/** The annotations to set, or as undefined to remove. A value that someone else gave is never changed. */
export function skipAnnotations(present: Annotations | undefined, skip: boolean): Annotations {
  const value = present?.[skipKey];
  const theirs = value !== undefined && (value !== 'true' || present?.[keys.skipping] === undefined);
  if (theirs) return { [keys.skipping]: undefined };
  const wanted = skip ? 'true' : undefined;
  return { [skipKey]: wanted, [keys.skipping]: wanted };
}
