import { isDeepStrictEqual } from 'node:util';
import { runAgeMs } from '../../domain/protocol/state.js';
import { mapValues, sum } from '../measure/stats.js';
import type { Usage } from '../measure/usage.js';
import { meanBeatGapMs } from '../options.js';
import type { Steady } from '../phases/steady.js';
import { type Entry, type Figures, type Kind, latest, type Measured } from '../results.js';

const dayMs = 24 * 3_600_000;

/** The entries that one report shows: the latest of each kind, with the timings of the largest fleet. */
export class Selection {
  readonly clusters: number;
  readonly entries: Entry[];
  /** Those that were asked for and found. */
  readonly used = new Set<Entry>();

  constructor(all: Entry[]) {
    const fleets = all.filter(({ kind }) => kind !== 'relay-alone' && kind !== 'peer');
    const largest = fleets.toSorted((a, b) => a.clusters - b.clusters).at(-1) ?? all.at(-1);
    this.clusters = largest?.clusters ?? 0;
    this.entries = all.filter(({ timings }) => isDeepStrictEqual(timings, largest?.timings));
  }

  /** At any size, if none is given. */
  find<K extends Kind>(kind: K, clusters?: number): Measured<K> | undefined {
    const entry = latest(this.entries, kind, clusters);
    if (entry) this.used.add(entry);
    return entry;
  }

  full<K extends Kind>(kind: K): Figures[K] | undefined {
    return this.find(kind, this.clusters)?.figures;
  }

  /** The largest fleet on which Temporal was profiled. */
  profiled<K extends 'enrol' | 'every-beat'>(kind: K): Measured<K> | undefined {
    const profiled = this.entries.filter(({ figures }) => figures && 'temporalProfile' in figures);
    const entry = latest(
      profiled.toSorted((a, b) => a.clusters - b.clusters),
      kind,
    );
    if (entry) this.used.add(entry);
    return entry;
  }

  /** At the peer's size, or else at full size. */
  likePeer<K extends 'scattered' | 'burst'>(kind: K): Measured<K> | undefined {
    return this.find(kind, this.find('peer')?.clusters ?? this.clusters) ?? this.find(kind, this.clusters);
  }

  /** The steady state of the smallest fleet, if there is more than one. */
  smallest(): Measured<'steady'> | undefined {
    const steady = this.entries.filter(({ kind, figures }) => kind === 'steady' && figures);
    const size = Math.min(...steady.map(({ clusters }) => clusters));
    return size < this.clusters ? this.find('steady', size) : undefined;
  }

  /** By process, with each beat's share of the daily renewal. */
  steadyCpuPerBeatMs({ figures, timings, clusters }: Measured<'steady' | 'connections'>): Record<string, number> {
    const renewal = figures.renewal ?? this.find('steady', clusters)?.figures.renewal;
    const beatsPerRun = runAgeMs / meanBeatGapMs(timings);
    const inWindow = cpuPerBeatMs(figures.usage, figures.beats);
    return mapValues(inWindow, (ms, name) => ms + (renewal?.cpuMs[name] ?? 0) / beatsPerRun);
  }
}

export const cpuPerBeatMs = ({ cpuMs }: Usage, beats: number): Record<string, number> =>
  mapValues(cpuMs, (ms) => ms / beats);

export const total = (parts: Record<string, number>): number => sum(Object.values(parts));

export function actionsPerClusterDay(
  { temporal, usage, renewal }: Pick<Steady, 'temporal' | 'usage' | 'renewal'>,
  clusters: number,
): number {
  const inWindow = (total(temporal.actions) * dayMs) / usage.spanMs / clusters;
  return inWindow + ((renewal?.actions ?? 0) * dayMs) / runAgeMs;
}
