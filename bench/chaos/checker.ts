/** Compares what the API server recorded with what the agents did. It uses none of rollcall's code or own records. */

/** A spell in which a cluster was really dead or ill. All times are this machine's. */
export interface Spell {
  kind: 'dead' | 'ill';
  /** When its last healthy beat that the store confirmed was sent. */
  fromMs: number;
  /** When the store confirmed its first healthy beat afterwards. */
  untilMs?: number;
}

export interface Truth {
  spells: Spell[];
  /** The keys of taints that someone else put on it, each with the object's version from then on. */
  foreignTaints: { key: string; version: number }[];
}

/** One version of a Cluster object, from the API server's audit log. */
export interface Version {
  atMs: number;
  version: number;
  status?: string;
  statusSinceMs?: number;
  taints: string[];
}

export interface Timings {
  graceMs: number;
  evictionDelayMs: number;
  failureThresholdMs: number;
}

export const violationKinds = [
  'live cluster accused',
  'early verdict',
  'early eviction',
  'dead cluster missed',
  'not recovered',
  'foreign taint lost',
] as const;

export interface Violation {
  kind: (typeof violationKinds)[number];
  detail: string;
}

/** A verdict may land just after the beat that makes it untrue, having been checked just before. */
const inFlightMs = 2_000;

export const isEvicted = (version: Version | undefined): boolean =>
  version?.taints.includes('rollcall.dev/evicted') ?? false;

export function check({ spells, foreignTaints }: Truth, versions: Version[], timings: Timings): Violation[] {
  const found: Violation[] = [];
  let notReadySinceMs: number | undefined;

  versions.forEach((version, index) => {
    const before = versions[index - 1];
    const { atMs, status } = version;
    const report = (kind: Violation['kind'], what: string): number =>
      found.push({ kind, detail: `${what} at ${new Date(atMs).toISOString()}` });
    const spell = spells.find(({ fromMs, untilMs = Infinity }) => atMs >= fromMs && atMs <= untilMs + inFlightMs);
    const verdictDueMs = (spell?.fromMs ?? 0) + (spell?.kind === 'ill' ? timings.failureThresholdMs : timings.graceMs);
    notReadySinceMs =
      status === 'False' || status === 'Unknown' ? (notReadySinceMs ?? version.statusSinceMs) : undefined;

    if (status !== before?.status && notReadySinceMs !== undefined) {
      if (spell?.kind !== (status === 'Unknown' ? 'dead' : 'ill')) report('live cluster accused', `called ${status}`);
      else if (atMs < verdictDueMs) report('early verdict', `called ${status} ${verdictDueMs - atMs} ms early`);
    }
    if (isEvicted(version) && !isEvicted(before)) {
      const dueMs = Math.max(verdictDueMs, notReadySinceMs ?? Infinity) + timings.evictionDelayMs;
      if (!spell) report('live cluster accused', 'evicted');
      else if (atMs < dueMs) report('early eviction', `evicted ${dueMs - atMs} ms early`);
    }
    for (const { key, version: since } of foreignTaints) {
      const wasThere = before === undefined || before.version < since || before.taints.includes(key);
      if (version.version >= since && wasThere && !version.taints.includes(key))
        report('foreign taint lost', `${key} was gone`);
    }
  });

  const last = versions.at(-1);
  const ending = `it ends as ${last?.status} with taints [${last?.taints.join(', ')}]`;
  if (spells.some(({ untilMs }) => untilMs === undefined)) {
    if (!isEvicted(last) || last?.status === 'True') found.push({ kind: 'dead cluster missed', detail: ending });
  } else if (last?.status !== 'True' || last.taints.some((key) => key.startsWith('rollcall.dev/'))) {
    found.push({ kind: 'not recovered', detail: ending });
  }
  return found;
}
