import { type Actor, type Input, newActor, step } from '../liveness/actor.js';
import type { Sink, TransitionKind } from '../liveness/transition.js';

/** What one event of a cluster workflow's history says, in the rules' terms. */
export type Happening =
  | Exclude<Input, { kind: 'delivered' }>
  | { kind: 'started'; actor: Actor; continued: boolean }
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
  before: Actor;
  after: Actor;
  /** Store time. */
  atMs: number;
}

/** Takes the workflow's own state machine through the entries, to learn what it knew at each. */
export function retrace({ name, entries, untilMs }: Chronicle): { steps: Stepped[]; actor: Actor; endMs: number } {
  let actor = newActor(name);
  let offsetMs = 0;
  const steps = entries.map((entry): Stepped => {
    const before = actor;
    if (entry.kind === 'started') actor = entry.actor;
    if (entry.kind === 'signal' || entry.kind === 'looked' || entry.kind === 'failed')
      actor = step(actor, entry, entry.atMs);
    offsetMs = actor.known?.offsetMs ?? offsetMs;
    return { entry, before, after: actor, atMs: storeTimeOf(entry) ?? entry.atMs + offsetMs };
  });
  return { steps, actor, endMs: steps.reduce((ms, { atMs }) => Math.max(ms, atMs), untilMs + offsetMs) };
}

function storeTimeOf(entry: Entry): number | undefined {
  if (entry.kind === 'looked' && entry.result.outcome !== 'gone') return entry.result.evidence.nowMs;
  return entry.kind === 'signal' && entry.signal.name === 'heartbeat' ? entry.signal.payload.nowMs : undefined;
}
