import type { Sink, TransitionKind } from '../liveness/transition.js';
import type { ClusterState, Input } from '../protocol/state.js';
import { learn, type Shown, shownByState } from './knowledge.js';

/** What one event of a cluster workflow's history says, in the rules' terms. */
export type Happening =
  | Input
  | { kind: 'started'; state: ClusterState; continued: boolean }
  | { kind: 'told'; sink: Sink; what: TransitionKind; attempts: number; arrived: boolean; failure?: string }
  | { kind: 'stuck'; message: string }
  | { kind: 'closed'; how: string };

/** `atMs` is by Temporal's clock. */
export type Entry = Happening & { runId: string; eventId: number; atMs: number };

/** All the runs of one cluster's workflow that are to hand, the oldest entry first. */
export interface Chronicle {
  name: string;
  entries: Entry[];
  /** By Temporal's clock: when it was read from a server, else its last event. */
  untilMs: number;
}

export interface Stepped {
  entry: Entry;
  before: Shown;
  after: Shown;
  /** Store time. */
  atMs: number;
}

/** What the history shows after each of its entries. */
export function retrace({ entries, untilMs }: Chronicle): { steps: Stepped[]; shown: Shown; endMs: number } {
  let shown: Shown = {};
  let offsetMs = 0;
  const steps = entries.map((entry): Stepped => {
    const before = shown;
    if (entry.kind === 'started') shown = shownByState(entry.state);
    if (entry.kind === 'signal' || entry.kind === 'looked' || entry.kind === 'failed')
      shown = learn(shown, entry, entry.atMs);
    offsetMs = shown.known?.offsetMs ?? offsetMs;
    return { entry, before, after: shown, atMs: storeTimeOf(entry) ?? entry.atMs + offsetMs };
  });
  return { steps, shown, endMs: steps.reduce((ms, { atMs }) => Math.max(ms, atMs), untilMs + offsetMs) };
}

function storeTimeOf(entry: Entry): number | undefined {
  if (entry.kind === 'looked' && entry.result.outcome !== 'gone') return entry.result.evidence.nowMs;
  return entry.kind === 'signal' && entry.signal.name === 'heartbeat' ? entry.signal.payload.nowMs : undefined;
}
