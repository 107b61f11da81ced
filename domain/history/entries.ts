import type { Sink, TransitionKind } from '../liveness/transition.js';
import type { ClusterState, Input } from '../protocol/state.js';

/** Why a part of a story is not to hand, in the words that `explain` and what-if both use. */
export const missingWords = {
  earlier: 'The earlier runs are not here, so nothing is known of what happened in them.',
  between: 'A run in between is not here, so a part of the story is missing.',
  later: 'The story goes on in a later run, which is not here.',
  unreadable: 'A payload cannot be decoded, so a part of the story is missing.',
} as const;

/** What one event of a cluster workflow's history says, in the rules' terms. */
export type Happening =
  | (Input & { byHand?: true })
  | { kind: 'started'; state: ClusterState; continued: boolean }
  | { kind: 'told'; sink: Sink; what: TransitionKind; attempts: number; arrived: boolean; failure?: string }
  | { kind: 'stuck'; message: string }
  | { kind: 'closed'; how: string }
  /** The workflow was taken back to `toMs`. The cluster's object was not, so the story goes on. */
  | { kind: 'reset'; toMs: number }
  | { kind: 'ignored'; what: string }
  | { kind: 'missing'; why: keyof typeof missingWords };

/** `atMs` is by Temporal's clock. */
export type Entry = Happening & { runId: string; eventId: number; atMs: number };

/** All the runs of one cluster's workflow that are to hand, the oldest entry first. */
export interface Chronicle {
  name: string;
  entries: Entry[];
  /** By Temporal's clock: when it was read from a server, else its last event. */
  untilMs: number;
}

export const missingFrom = ({ entries }: Chronicle): string[] => [
  ...new Set(entries.flatMap((entry) => (entry.kind === 'missing' ? missingWords[entry.why] : []))),
];
