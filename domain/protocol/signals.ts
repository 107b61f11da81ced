import type { Beat } from '../liveness/beat.js';
import type { Permit } from '../liveness/evidence.js';
import type { Hearing } from '../liveness/hearing.js';
import { longestSummary, type Next, purposes } from './looks.js';

interface FromRelay {
  version: 1;
  /** Many clusters are waiting for a signal or a verdict, so the next look should cost Temporal little. */
  backlog?: true;
}

/** The relay's news of a cluster's beats. */
export interface HeartbeatSignal extends FromRelay {
  why: 'heard' | 'changed' | 'overdue' | 'resumed' | 'checkpoint';
  /** Store time when the signal was built. */
  nowMs: number;
  hearing?: Hearing;
  /** Absent when the store has none. */
  beat?: Beat;
  /** For this long the relay will say so if beats stop. Zero for an overdue beat. */
  vouchForMs: number;
  /** Of the standing on the object, so that the workflow notices a write that it does not know of. */
  revision: number;
  /** What the rules make of this news, given that standing. Without it the workflow looks for itself. */
  next?: Next;
  /** The object needs a look as well. */
  review?: Review;
}

export type Review = 'enrol' | 'changed' | 'drift' | 'gone';

/** Asks for a look at the object. It carries no copy, so two of them cannot cross. */
export interface RosterSignal extends FromRelay {
  why: Review;
}

export type ClusterSignal =
  | { name: 'heartbeat'; payload: HeartbeatSignal }
  | { name: 'roster'; payload: RosterSignal }
  | { name: 'permit'; payload: Permit };

/** The names that a cluster's workflow takes, and the kind of signal that each is. Format 1 knows only the kinds. */
export const signalKinds = new Map<string, ClusterSignal['name']>([
  ['heartbeat', 'heartbeat'],
  ['heartbeatMissing', 'heartbeat'],
  ['roster', 'roster'],
  ['reviewObject', 'roster'],
  ['permit', 'permit'],
]);

/** The name that says what a signal is, since that is all that the Temporal UI shows of it. */
export function signalName({ name, payload }: ClusterSignal): string {
  if (name === 'roster') return 'reviewObject';
  return name === 'heartbeat' && payload.why === 'overdue' ? 'heartbeatMissing' : name;
}

const fieldsOf = (value: unknown): Record<string, unknown> =>
  typeof value === 'object' && value !== null ? (value as Record<string, unknown>) : {};

/** Within the range of a date, with room for any deadline. */
const hasNumbers = (value: unknown, ...names: string[]): boolean =>
  names.every((name) => {
    const field = fieldsOf(value)[name];
    return typeof field === 'number' && field >= 0 && field < 1e14;
  });

function isBeat(value: unknown): boolean {
  const beat = fieldsOf(value);
  const texts = ['reason', 'message', 'clusterId', 'agentVersion'].map((name) => beat[name] ?? '');
  return (
    hasNumbers(beat, 'epoch', 'seq', 'atMs', 'sinceMs') &&
    typeof beat.healthy === 'boolean' &&
    texts.every((text) => typeof text === 'string')
  );
}

const isShortText = (value: unknown): boolean => typeof value === 'string' && value.length <= longestSummary;

function isPlannedLook(value: unknown): boolean {
  const look = fieldsOf(value);
  return (
    purposes.some((purpose) => purpose === look.purpose) &&
    hasNumbers({ afterCountdownMs: 0, ...look }, 'atMs', 'afterCountdownMs') &&
    [look.summary, look.timer].every(isShortText)
  );
}

function isNext(value: unknown): boolean {
  const { looks, vouched, ask, show } = fieldsOf(value);
  const { state, group = '', deadlineMs = 0, details } = fieldsOf(show);
  return (
    Array.isArray(looks) &&
    looks.length > 0 &&
    looks.every(isPlannedLook) &&
    typeof vouched === 'boolean' &&
    hasNumbers({ againAfterMs: 0, ...fieldsOf(ask) }, 'againAfterMs') &&
    [state, group].every(isShortText) &&
    hasNumbers({ deadlineMs }, 'deadlineMs') &&
    typeof details === 'string'
  );
}

/** Anyone may signal a workflow, and a throw would wedge it. Checked by hand, to keep a schema library out of each run. */
export function isWellFormed(signal: { name: ClusterSignal['name']; payload: unknown }): signal is ClusterSignal {
  const payload = fieldsOf(signal.payload);
  switch (signal.name) {
    case 'heartbeat':
      return (
        hasNumbers(payload, 'nowMs', 'vouchForMs', 'revision') &&
        (payload.beat === undefined || isBeat(payload.beat)) &&
        (payload.next === undefined || isNext(payload.next)) &&
        (payload.hearing === undefined || hasNumbers(payload.hearing, 'sinceMs', 'sinceSeq'))
      );
    case 'roster':
      return typeof payload.why === 'string';
    case 'permit':
      return hasNumbers(payload, 'untilMs') && typeof payload.uid === 'string';
  }
}
