/** What really befell each cluster, and what the API server recorded of it. All times are this machine's. */

/** One without an end lasts to the end of the run. */
export interface Period {
  fromMs: number;
  untilMs?: number;
}

/** What the hub can hear of a cluster in trouble: nothing, that its API server is not well, or that its agent cannot tell. */
export type Sign = 'silence' | 'illness' | 'doubt';

/** From the sending of the last healthy beat that the store confirmed, until it confirmed the next. */
export interface Spell extends Period {
  signs: Sign[];
  /** When the trouble itself ended. */
  mendedMs?: number;
  /** Its object was restored meanwhile, which may cost the hub its proof that the cluster was ever heard. */
  restored?: boolean;
  /** When the operator first approved its eviction. */
  approvedMs?: number;
}

export interface Truth {
  /** Its object names its API server. */
  hasWitness: boolean;
  spells: Spell[];
  /** In which its API server was dead or ill. */
  outages: Period[];
  /** In which it was down with so many others, from one instant, that a person must decide. */
  commonCauses: Period[];
  /** When an agent sent an unhealthy beat, whatever the cause: on a busy machine a check can time out. */
  illBeatsMs: number[];
  /** The keys of taints that someone else put on it, each with the object's version from then on. */
  foreignTaints: { key: string; version: number }[];
}

/** One version of a Cluster object, from the API server's audit log. */
export interface Version {
  atMs: number;
  version: number;
  status?: string;
  reason?: string;
  statusSinceMs?: number;
  taints: string[];
  /** The first word of why its eviction waits. */
  waits?: string;
  /** The incident that it shows. */
  incident?: string;
}

/** One cluster's part in a run. */
export interface Story {
  name: string;
  truth: Truth;
  versions: Version[];
}

export const overlaps = ({ fromMs, untilMs = Infinity }: Period, startMs: number, endMs = startMs): boolean =>
  fromMs <= endMs && startMs <= untilMs;

export const lasts = ({ untilMs }: Period): boolean => untilMs === undefined;

export const isEvicted = (version: Version | undefined): boolean =>
  version?.taints.includes('rollcall.dev/evicted') ?? false;
