import { workflowIdOf } from '../protocol/names.js';

export const orphansWorkflowId = (cluster: string): string => workflowIdOf('orphans', cluster);

const group = 'work.open-cluster-management.io';
export const manifestWorks = { group, version: 'v1', plural: 'manifestworks', kind: 'ManifestWork' };
export const appliedWorks = { group, version: 'v1', plural: 'appliedmanifestworks', kind: 'AppliedManifestWork' };

export const markKeys = {
  since: 'rollcall.dev/orphaned-since',
  /** A record restored from a backup has the annotations of another UID, and must not inherit its delay. */
  uid: 'rollcall.dev/orphaned-uid',
} as const;

const followed = 'rollcall.v1.hub.orphans.';

/** What the hub keeps in the store. All but `followed` and `census` end in a cluster's name. */
export const orphanSubjects = {
  followed,
  census: `${followed}census`,
  pending: `${followed}pending.`,
  release: `${followed}release.`,
  /** Apart from the rest, since only commands read the names. */
  listing: 'rollcall.v1.hub.orphan-listing.',
} as const;

export const orphanLimits = {
  /** A cluster with more is reported and left alone. */
  records: 20_000,
  pageBytes: 256 * 1024,
  /** Inventories of more than a page that a replica holds at a time, and how long another waits before it tries again. */
  largeAtOnce: 2,
  turnWaitMs: 10_000,
  /** For all the pages of one. */
  inventoryWithinMs: 20_000,
  /** What one cluster's notices can make the hub read. */
  recordsPerSecond: 4_000,
  listingBytes: 256 * 1024,
  unownedListed: 100,
  /** Distinct deadlines in one cluster. With more, near ones are merged into the later. */
  cohorts: 200,
  /** Records in one command. Each delete command follows a check of its own. */
  batch: 40,
  /** Reads or writes that one job has under way at a time. */
  callsAtOnce: 8,
  /** A delete command that arrives later than this after its check began is refused. */
  ticketLifeMs: 4_000,
  /** How long a replica holds back a refusal, so that the hub takes the answer of another that can serve. */
  refusalDelayMs: 1_000,
  commandTimeoutMs: 8_000,
  /** A look starts no further batch after this long, so that newer input gets its turn. */
  lookBudgetMs: 5_000,
  lookTimeoutMs: 30_000,
  censusPeriodMs: 500,
  censusLifeMs: 5_000,
  noticePeriodMs: 30_000,
} as const;
