import { runAgeMs } from '../domain/protocol/state.js';
import { mapValues } from './measure/stats.js';
import type { Usage } from './measure/usage.js';
import type { Verdicts } from './measure/verdicts.js';
import { meanBeatGapMs, type Timings } from './options.js';

/** What results.json holds. */
export interface Results {
  at: string;
  machine: string;
  args: string[];
  clusters: number;
  timings: Timings;
  this: Figures;
  beside?: Figures;
  peer?: Figures;
  failures: string[];
}

/** Of one build, or of the peer. Each phase adds its own. */
export interface Figures {
  /** Fewer than were asked for if the enrolment gave up. */
  clusters?: number;
  witnesses?: number;
  enrol?: Wave;
  steady?: Window;
  /** By process, for one workflow's daily continue-as-new and review. */
  renewalCpuMs?: Record<string, number>;
  /** The peer's. It holds while none fails, and 99% are stored within a fifth of an interval of when they were due. */
  renewals?: { failures: number; p99DelayMs: number; held: boolean };
  scattered?: Verdicts;
  statusMs?: number;
  consoleMs?: number;
  restart?: { readyMs: number; signals: number };
  silence?: Wave;
  /** Both from the start of the silence, and absent if it did not happen. */
  restraint?: { brakeMs?: number; firstVerdictMs?: number };
  return?: Wave;
  evictions?: number;
  soak?: { spanMs: number; rssMiB: number[]; deaths: number; joins: number };
  probed?: Record<'steady' | 'withHanging', ProbedWindow>;
  /** Over all phases: live clusters that were called Unknown, and the most memory that a hub had. */
  wrongVerdicts?: number;
  hubPeakMiB?: number;
}

/** What the hub side did in a span of time. The peer has only the first two. */
export interface Window {
  usage: Usage;
  beats: number;
  signals?: Record<string, number>;
  witnessQuestions?: number;
  /** Requests by the hub to write anything, by the API server's audit log. */
  kubernetesWrites?: number;
  /** Temporal publishes its counters once a second, so these may lack the last second. */
  temporal?: { actions: number; databaseCalls: number; throttled: number };
}

/** A window that ends when the whole fleet has one status, or at the limit. */
export interface Wave extends Window {
  reached: number;
  of: number;
}

export interface ProbedWindow {
  usage: Usage;
  /** Clusters whose API server takes the request and never answers. */
  hanging: number;
  answersDue: number;
  answers: number;
  newConnections: number;
}

/** By process, with each beat's share of the daily renewal. */
export function cpuPerBeatMs({ steady, renewalCpuMs }: Figures, timings: Timings): Record<string, number> | undefined {
  if (!steady?.beats) return undefined;
  const beatsPerRun = runAgeMs / meanBeatGapMs(timings);
  return mapValues(steady.usage.cpuMs, (ms, name) => ms / steady.beats + (renewalCpuMs?.[name] ?? 0) / beatsPerRun);
}

/** The least memory in each third of the soak. */
export function lowPointsMiB({ soak }: Figures): number[] | undefined {
  if (!soak || soak.rssMiB.length < 3) return undefined;
  const third = soak.rssMiB.length / 3;
  return [0, 1, 2].map((index) => Math.min(...soak.rssMiB.slice(index * third, (index + 1) * third)));
}
