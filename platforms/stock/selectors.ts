import { z } from 'zod';

/** How the platforms choose clusters: label selectors, and tolerations of taints. */

const text = z.string().nullish();

const requirementsSchema = z
  .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).nullish() }))
  .nullish();

export const selectorSchema = z
  .object({ matchLabels: z.record(z.string(), z.string()).nullish(), matchExpressions: requirementsSchema })
  .nullish();

export const tolerationsSchema = z
  .array(z.object({ key: text, operator: text, value: text, effect: text, tolerationSeconds: z.number().nullish() }))
  .nullish();

export type Tolerations = z.infer<typeof tolerationsSchema>;

/** An absent selector selects everything. */
export function selects(selector: z.infer<typeof selectorSchema>, labels: Record<string, string> = {}): boolean {
  const valueOf = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  return (
    Object.entries(selector?.matchLabels ?? {}).every(([key, value]) => valueOf(key) === value) &&
    (selector?.matchExpressions ?? []).every(({ key, operator, values }) => {
      const value = valueOf(key);
      const listed = value !== undefined && (values ?? []).includes(value);
      return { In: listed, NotIn: !listed, Exists: value !== undefined, DoesNotExist: value === undefined }[operator];
    })
  );
}

/** For how many seconds these put up with a taint: 0 if none matches it, and Infinity if one does for ever. */
export function toleratedSeconds(
  tolerations: Tolerations,
  taint: { key: string; effect?: string; value?: unknown },
): number {
  const matching = (tolerations ?? []).filter(
    ({ key, operator, value, effect }) =>
      (!key || key === taint.key) &&
      (!effect || effect === taint.effect) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
  return Math.max(0, ...matching.map(({ tolerationSeconds }) => tolerationSeconds ?? Infinity));
}
