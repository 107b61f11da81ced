import { createContext, type ReactNode, use, useEffect, useState } from 'react';
import { formatAge, formatRelative } from '../../../domain/text/age.js';
import { stamp } from '../words.js';

/** Times are set against the hub's clock, never the browser's. */
export interface Clock {
  /** Store time when the fleet was read. */
  readMs: number;
  /** The same moment by the browser's clock. Absent while the data is stale, when countdowns stand still. */
  localMs?: number;
}

export const ClockContext = createContext<Clock>({ readMs: 0 });

/** The browser's time, anew each second. */
export function useSeconds(): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick((count) => count + 1), 1_000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

type Moment = string | number;
const msOf = (at: Moment): number => new Date(at).getTime();

function Time({ at, children }: { at: Moment; children: ReactNode }): ReactNode {
  return (
    <time dateTime={new Date(at).toISOString()} title={`${stamp(msOf(at))} UTC`}>
      {children}
    </time>
  );
}

/** How long before the reading it was. */
export function Age({ at, ago }: { at: Moment; ago?: boolean }): ReactNode {
  return <Time at={at}>{formatAge(use(ClockContext).readMs - msOf(at)) + (ago ? ' ago' : '')}</Time>;
}

/** A countdown, and "now" once it has run out. */
export function Countdown({ to }: { to: Moment }): ReactNode {
  const { readMs, localMs } = use(ClockContext);
  const browserMs = useSeconds();
  const nowMs = readMs + browserMs - (localMs ?? browserMs);
  return <Time at={to}>{msOf(to) > nowMs ? formatRelative(msOf(to), nowMs) : 'now'}</Time>;
}

export function Stamp({ at }: { at: Moment }): ReactNode {
  return <Time at={at}>{stamp(msOf(at))} UTC</Time>;
}
