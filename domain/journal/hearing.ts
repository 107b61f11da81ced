import { hearingAt } from '../liveness/hearing.js';
import type { StoredPulse } from '../relay/pulse.js';
import { journalLimits, type JournalRecord, ofKind, type RecordOf } from './records.js';
import { joined, type Span } from './spans.js';

type Heard = RecordOf<'hearing'>;
type Source = Heard['source'];

/** The spells of hearing that a pulse proves, the older first: its own, and the one that the pulse before it ended. */
export function provenBy(pulse: StoredPulse): Heard[] {
  const { atMs, previous, bridgeSinceMs } = pulse;
  const fromMs = hearingAt(pulse, atMs)?.sinceMs ?? atMs;
  const heard: Heard[] = [{ kind: 'hearing', source: 'nats', fromMs, atMs }];
  if (previous && previous.atMs < fromMs)
    heard.unshift({ kind: 'hearing', source: 'nats', fromMs: previous.hearing.sinceMs, atMs: previous.atMs });
  if (bridgeSinceMs !== undefined)
    heard.push({ kind: 'hearing', source: 'lease', fromMs: Math.max(fromMs, bridgeSinceMs), atMs });
  return heard;
}

/**
 * The part of a spell for which the journal is whole: all of it if it goes on from the last record of hearing, and
 * else only what lies after `keptSinceMs`, when this writer began.
 */
export function keptPart(heard: Heard, last: Heard | undefined, keptSinceMs: number): Heard | undefined {
  const goesOn = last && heard.fromMs <= last.atMs && heard.atMs - last.atMs <= 2 * journalLimits.hearingEveryMs;
  const fromMs = goesOn ? last.fromMs : Math.max(heard.fromMs, keptSinceMs);
  return fromMs <= heard.atMs && heard.atMs !== last?.atMs ? { ...heard, fromMs } : undefined;
}

/** The hearing since the journal's last word on it, which a reader takes from the pulse. */
export function hearingSince(records: JournalRecord[], pulse: StoredPulse): Heard[] {
  const written = ofKind(records, 'hearing');
  const lastOf = (source: Source): Heard | undefined => written.findLast((each) => each.source === source);
  return provenBy(pulse).flatMap((heard) => keptPart(heard, lastOf(heard.source), Infinity) ?? []);
}

/** When the hub is known to have heard through each source. */
export type Coverage = Record<Source, Span[]>;

export function coverageOf(records: JournalRecord[]): Coverage {
  const heard = ofKind(records, 'hearing');
  const through = (source: Source): Span[] =>
    joined(heard.filter((each) => each.source === source).map(({ fromMs, atMs }) => ({ fromMs, untilMs: atMs })));
  return { nats: through('nats'), lease: through('lease') };
}
