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

export const firstVersionToSkip = '3.4.0';

/** Argo CD's version from its controller's image, and whether it skips clusters. Undefined if the tag is no version. */
export function skipSupport(image: string): { version: string; skips: boolean } | undefined {
  // A vendor's image has the vendor's version.
  const [, version, major, minor] = /(?:^|\/)argo-?cd:v?((\d+)\.(\d+)\.\d+)[^/]*$/.exec(image) ?? [];
  if (version === undefined) return undefined;
  return { version, skips: Number(major) > 3 || (Number(major) === 3 && Number(minor) >= 4) };
}
