import { z } from 'zod';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { type Overrides, type TimingName, timingNames } from '../../domain/liveness/policy.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { kebabCase, keys } from '../../domain/protocol/names.js';
import { parseStanding, parseWith } from '../../domain/protocol/wire.js';
import { canonical } from '../../domain/text/text.js';
import type { Readiness } from '../platform.js';

/** Another project's object has no fields for rollcall, so its timings and its standing are annotations. */

export const timingKey = (name: TimingName): string => `rollcall.dev/${kebabCase(name)}`;

export function overridesOf({ metadata }: KubeObject): Overrides {
  return Object.fromEntries(timingNames.map((name) => [name, metadata.annotations?.[timingKey(name)]]));
}

const recordOf = ({ metadata }: KubeObject): string => metadata.annotations?.[keys.standing] ?? '';

export function standingOf(object: KubeObject): Standing | undefined {
  const standing: (Standing & Partial<StandingRecord>) | undefined = parseStanding(recordOf(object));
  delete standing?.foundUnknown;
  return standing;
}

export interface StandingRecord {
  text: string;
  /** The time on the Unknown that was there when this standing was first written. Any other came after it. */
  foundUnknown?: string;
}

const noteSchema = z.object({ foundUnknown: z.string() });

/** The annotation for this standing: the one on the object, if that is it already. */
export function standingRecord(object: KubeObject, standing: Standing, shown: Readiness | undefined): StandingRecord {
  const record = (foundUnknown?: string): StandingRecord => ({
    text: canonical({ ...standing, foundUnknown }),
    foundUnknown,
  });
  const kept = record(parseWith(noteSchema, recordOf(object))?.foundUnknown);
  if (kept.text === recordOf(object)) return kept;
  return record(shown?.status === 'Unknown' ? (shown.lastTransitionTime ?? '') : undefined);
}
