import { z } from 'zod';
import { type Mode, modes } from '../liveness/policy.js';
import { parseWith } from '../protocol/wire.js';
import { type StoredPulse, takeoverAfterMs } from '../relay/pulse.js';

/** One mode for all replicas: that of the running ones, which the pulse names. */

/** Longer than a restart, so that a stray replica cannot slip in during one. */
export const modeQuietMs = 30_000;

/** The pulse's mode, if it is another and its replicas may be running at store time `nowMs`. */
export function rivalMode(pulse: StoredPulse | undefined, own: Mode, nowMs: number): Mode | undefined {
  const mode = pulse?.hub?.defaults.mode;
  const live = pulse && pulse.tenure !== 'released' && Math.abs(nowMs - pulse.atMs) < takeoverAfterMs;
  return live && mode !== own ? mode : undefined;
}

/** Tells a replica that starts which mode it must stand by for. `clockMs` is any clock that only runs forward. */
export class ModeGate {
  /** The mode that this replica has seen at work. */
  private seen?: Mode;
  private quietSinceMs?: number;

  /** @param takeOver Not to wait for replicas that have stopped. */
  constructor(
    private readonly own: Mode,
    private readonly takeOver: boolean,
  ) {}

  /** The store could not be read. The others may have been cut off too, so that time does not count. */
  lostSight(): void {
    this.quietSinceMs = undefined;
  }

  /** Undefined once this replica may work. */
  waitsFor(pulse: StoredPulse | undefined, nowMs: number, clockMs: number): Mode | undefined {
    const rival = rivalMode(pulse, this.own, nowMs);
    if (rival) {
      this.quietSinceMs = undefined;
      return (this.seen = rival);
    }
    const last = pulse?.hub?.defaults.mode ?? this.seen;
    if (last === undefined || last === this.own || this.takeOver) return undefined;

    const watchedMs = clockMs - (this.quietSinceMs ??= clockMs);
    if (this.seen || !pulse) return watchedMs < modeQuietMs ? last : undefined;
    // An old pulse that was not released may be that of replicas which NATS has only just let back in.
    const mayReturn = pulse.tenure !== 'released' && watchedMs < takeoverAfterMs;
    return mayReturn || Math.max(nowMs - pulse.atMs, watchedMs) < modeQuietMs ? last : undefined;
  }
}

/** What a replica that stands by leaves in the store, for `doctor`. */
const standbySchema = z.object({ host: z.string().max(256), mode: z.enum(modes) });
export type Standby = z.infer<typeof standbySchema>;
export const parseStandby = (input: unknown): Standby | undefined => parseWith(standbySchema, input);
export const standbyPeriodMs = 5_000;
