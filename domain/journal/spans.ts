/** Stretches of store time. A list of them is in order, and none touches another. */

export interface Span {
  fromMs: number;
  untilMs: number;
}

export const lengthOf = (spans: Span[]): number => spans.reduce((ms, span) => ms + span.untilMs - span.fromMs, 0);

export const touch = (a: Span, b: Span): boolean => a.fromMs <= b.untilMs && b.fromMs <= a.untilMs;

/** Any spans as such a list. */
export function joined(spans: Span[]): Span[] {
  const all: Span[] = [];
  for (const { fromMs, untilMs } of spans.toSorted((a, b) => a.fromMs - b.fromMs)) {
    const last = all.at(-1);
    if (last && fromMs <= last.untilMs) last.untilMs = Math.max(last.untilMs, untilMs);
    else if (untilMs > fromMs) all.push({ fromMs, untilMs });
  }
  return all;
}

/** The parts of a list that lie within `bounds`. */
export const within = (spans: Span[], bounds: Span): Span[] =>
  spans
    .filter((span) => span.fromMs < bounds.untilMs && bounds.fromMs < span.untilMs && bounds.fromMs < bounds.untilMs)
    .map((span) => ({ fromMs: Math.max(span.fromMs, bounds.fromMs), untilMs: Math.min(span.untilMs, bounds.untilMs) }));

/** The parts of `bounds` that a list leaves out. */
export function gapsIn(spans: Span[], bounds: Span): Span[] {
  const inside = within(spans, bounds);
  return [bounds.fromMs, ...inside.map(({ untilMs }) => untilMs)]
    .map((fromMs, at) => ({ fromMs, untilMs: inside[at]?.fromMs ?? bounds.untilMs }))
    .filter(({ fromMs, untilMs }) => untilMs > fromMs);
}

export const covers = (spans: Span[], span: Span): boolean =>
  spans.some(({ fromMs, untilMs }) => fromMs <= span.fromMs && span.untilMs <= untilMs);
