import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Verdicts } from './measure/verdicts.js';
import type { Timings } from './options.js';
import type { Peer } from './peer/peer.js';
import type { AgentMemory, Status } from './phases/commands.js';
import type { Enrol } from './phases/enrol.js';
import type { EveryBeat } from './phases/every-beat.js';
import type { Restart } from './phases/restart.js';
import type { Silence } from './phases/silence.js';
import type { Soak } from './phases/soak.js';
import type { Steady } from './phases/steady.js';
import type { Probed } from './probed/probed.js';
import type { RelayAlone } from './relay-alone/relay-alone.js';

export interface Figures {
  enrol: Enrol;
  steady: Steady;
  agent: AgentMemory;
  status: Status;
  scattered: Verdicts;
  burst: Verdicts;
  restart: Restart;
  connections: Steady;
  silence: Silence;
  soak: Soak;
  'every-beat': EveryBeat;
  peer: Peer;
  'relay-alone': RelayAlone;
  probed: Probed;
}
export type Kind = keyof Figures;

/** One measurement. All are kept, so that runs before and after a change can be compared. The latest is reported. */
export interface Entry<K extends Kind = Kind> {
  id: string;
  kind: K;
  clusters: number;
  timings: Timings;
  at: string;
  machine: string;
  args: string[];
  figures?: Figures[K];
  failure?: string;
}

export class UnreadableResults extends Error {
  override name = 'UnreadableResults';
}

const fileIn = (out: string): string => join(out, 'results.json');

export function readEntries(out: string): Entry[] {
  if (!existsSync(fileIn(out))) return [];
  try {
    const { version, entries } = JSON.parse(readFileSync(fileIn(out), 'utf8').trim()) as Record<string, unknown>;
    if (version !== 1 || !Array.isArray(entries)) throw new Error('it has no version 1 and list of entries');
    return entries as Entry[];
  } catch (cause) {
    throw new UnreadableResults(`Cannot read ${fileIn(out)}. Move it away, or choose another --out`, { cause });
  }
}

/** Written beside the file and renamed, so that a run which is killed leaves the old one whole. */
export function replaceFile(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, content);
  renameSync(`${path}.${process.pid}`, path);
}

/** Not `recursive`, which fails if the folder is removed while it looks at it. */
function makeLock(lock: string): boolean {
  try {
    mkdirSync(lock);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

/** A save takes milliseconds, so a lock that lasts for seconds was left by a run that was killed. */
function withLock(lock: string, work: () => void): void {
  const ageMs = (): number => Math.abs(Date.now() - (statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now()));
  mkdirSync(dirname(lock), { recursive: true });
  while (!makeLock(lock) && ageMs() < 10_000);
  try {
    work();
  } finally {
    rmSync(lock, { recursive: true, force: true });
  }
}

/** The file is read again each time, since another run may be adding to it. */
export function saveEntry(out: string, entry: Entry): void {
  const rounded = (_: string, value: unknown): unknown =>
    typeof value === 'number' ? Math.round(value * 1000) / 1000 : value;
  withLock(`${fileIn(out)}.lock`, () => {
    const entries = [...readEntries(out).filter(({ id }) => id !== entry.id), entry];
    replaceFile(fileIn(out), `${JSON.stringify({ version: 1, entries }, rounded, 2)}\n`);
  });
}

export type Measured<K extends Kind> = Entry<K> & { figures: Figures[K] };

export function latest<K extends Kind>(entries: Entry[], kind: K, clusters?: number): Measured<K> | undefined {
  return entries.findLast(
    (entry): entry is Measured<K> =>
      entry.kind === kind && entry.figures !== undefined && (clusters ?? entry.clusters) === entry.clusters,
  );
}
