import type { KubeObject } from '../../clients/kubernetes/objects.js';

/** What an eviction does to one object, the gravest first. */
export const effects = ['losesData', 'stranded', 'shrinks', 'moves', 'marked', 'stays'] as const;
export type Effect = (typeof effects)[number];

/** One thing that runs on a cluster, or decides what does. */
export interface Affected {
  kind: string;
  /** With its namespace, if it has one. */
  name: string;
  /**
   * `losesData`: its only copy is deleted. `stranded`: it has nowhere else to go. `shrinks`: it goes on in its other
   * clusters. `moves`: another cluster can take this one's place. `marked`: its health becomes Unknown.
   */
  effect: Effect;
  detail: string;
  /** What placed it there, and would have to tolerate the eviction. */
  policy?: string;
}

export type Outcome = Pick<Affected, 'effect' | 'detail'>;

export const pathOf = ({ metadata: { namespace, name } }: KubeObject): string =>
  namespace ? `${namespace}/${name}` : name;

const mostNamed = 3;

/** "a, b, c and 4 more". */
export const someOf = (names: string[]): string =>
  names.slice(0, mostNamed).join(', ') + (names.length > mostNamed ? ` and ${names.length - mostNamed} more` : '');

/** What becomes of something that loses a cluster, given where else it is, and where else it could be. */
export function outcomeOfLoss(others: string[], spares: string[]): Outcome {
  if (spares.length > 0) return { effect: 'moves', detail: `can move to ${someOf(spares)}` };
  if (others.length > 0) return { effect: 'shrinks', detail: `goes on in ${someOf(others)}` };
  return { effect: 'stranded', detail: 'has nowhere else to go' };
}

export const gravestFirst = (a: Affected, b: Affected): number =>
  effects.indexOf(a.effect) - effects.indexOf(b.effect) || a.kind.localeCompare(b.kind) || a.name.localeCompare(b.name);

const headings: Partial<Record<Effect, string>> = {
  losesData: 'Would lose its data',
  stranded: 'Nowhere else to go',
  shrinks: 'Would go on elsewhere',
  moves: 'Would move',
  marked: 'Would be marked Unknown',
};

/** A few sentences, for an Event. */
export function summarise(affected: Affected[]): string {
  const sentences = effects.flatMap((effect) => {
    const names = affected.filter((each) => each.effect === effect).map(({ kind, name }) => `${kind} ${name}`);
    return names.length > 0 && headings[effect] ? [`${headings[effect]}: ${someOf(names.sort())}.`] : [];
  });
  return sentences.join(' ') || 'It would move nothing.';
}
