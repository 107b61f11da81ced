import { formatDuration, parseDuration } from '../text/duration.js';
import { canonical, cleanText, hash } from '../text/text.js';

export const modes = ['observe', 'mark', 'enforce'] as const;
export type Mode = (typeof modes)[number];

export type Delay = number | 'never';

/** The settings that a cluster may have of its own. */
export interface Timings {
  heartbeatIntervalMs: number;
  gracePeriodMs: number;
  startupGracePeriodMs: number;
  evictionDelayMs: Delay;
  failureThresholdMs: number;
  recoveryThresholdMs: number;
  orphanEvictionDelayMs: Delay;
  /** Absent means never. */
  agentDownDelayMs?: Delay;
}

export interface Policy extends Timings {
  mode: Mode;
  /** The longest that a hold may keep an eviction waiting. */
  maxHoldMs: number;
  /** For platforms whose condition is never False. */
  illHealthIsSilence?: boolean;
  /** For platforms whose stock agents renew a Lease. */
  hasLease?: boolean;
  /** Where each cluster has its own interval and no grace period was given: the grace period, in intervals. */
  graceInIntervals?: number;
}

export interface Hold {
  untilMs: number;
  reason?: string;
}

/** What the rules need to know of a cluster object, on any platform. */
export interface Cluster {
  name: string;
  uid: string;
  /** The platform's own name for it, if that is another. */
  displayName?: string;
  /** It has no agent, so the hub asks its API server: a member's, or the hub's own. */
  agentless?: 'member' | 'hub';
  accepted: boolean;
  deleting: boolean;
  policy: Policy;
  /** Its value of the group label, else its region on the platform. */
  group?: string;
  /** Where the hub can ask its API server. `id` changes with the address, the CA or the Secret's name. */
  witness?: { url: string; id: string };
  /** Its stock agent has been given up on purpose. */
  natsOnly?: true;
  /** It has no agent: the platform's control plane probes it, and writes the condition. */
  probed?: true;
  /** The platform shows that its stock agent once reported. That may follow the condition, so it is no setting. */
  workedBefore?: true;
  hold?: Hold;
  /** A new value here makes the hub forget the cluster id. */
  rebind?: string;
  /** Settings on the object that could not be used. */
  problems?: string[];
}

/** The relay asks at every beat. */
const knownHashes = new WeakMap<Readonly<Cluster>, string>();

/** A fingerprint of everything on the object that a workflow must hear of when it changes. */
export function settingsHash(cluster: Readonly<Cluster>): string {
  const known = knownHashes.get(cluster) ?? hash(canonical({ ...cluster, workedBefore: undefined })).toString(36);
  knownHashes.set(cluster, known);
  return known;
}

export const intervalsPerGrace = 3;
export const longestTimingMs = 10 * 365 * 24 * 3_600_000;

export const timingRules = {
  heartbeatInterval: { minMs: 100, never: false },
  gracePeriod: { minMs: 300, never: false },
  startupGracePeriod: { minMs: 300, never: false },
  evictionDelay: { minMs: 0, never: true },
  failureThreshold: { minMs: 0, never: false },
  recoveryThreshold: { minMs: 0, never: false },
  orphanEvictionDelay: { minMs: 0, never: true },
  agentDownDelay: { minMs: 0, never: true },
} as const;

export type TimingName = keyof typeof timingRules;
export const timingNames = Object.keys(timingRules) as TimingName[];
export type Overrides = Partial<Record<TimingName, unknown>>;

export const formatDelay = (delay: Delay = 'never'): string => (delay === 'never' ? delay : formatDuration(delay));

function parseTiming(name: TimingName, value: unknown): Delay | undefined {
  if (typeof value !== 'string') return undefined;
  if (timingRules[name].never && value.trim().toLowerCase() === 'never') return 'never';
  const ms = parseDuration(value.trim());
  return ms !== undefined && ms <= longestTimingMs ? ms : undefined;
}

/** Whoever wrote one of these may have meant any length of time, and no default may bring the eviction nearer. */
const beforeEviction: TimingName[] = ['gracePeriod', 'failureThreshold'];

/** Lays a cluster's own settings over the defaults. A bad one errs away from deleting, and is named in `problems`. */
export function applyOverrides(defaults: Policy, overrides: Overrides): { policy: Policy; problems: string[] } {
  const policy = { ...defaults };
  const problems: string[] = [];
  const set = (name: TimingName, value: Delay | undefined): unknown => Object.assign(policy, { [`${name}Ms`]: value });
  const refuse = (name: TimingName, why: string, remark = ''): void => {
    const given = cleanText(JSON.stringify(overrides[name]), 80);
    const used = timingRules[name].never ? 'never' : defaults[`${name}Ms`];
    const which = timingRules[name].never ? '' : 'the default, ';
    problems.push(`${name} is ${given}, but ${why}; using ${which}${formatDelay(used)}${remark}`);
    set(name, used);
  };

  let evicts = true;
  for (const name of timingNames) {
    if (overrides[name] === undefined || overrides[name] === null || overrides[name] === '') continue;
    const value = parseTiming(name, overrides[name]);
    const { minMs, never } = timingRules[name];
    if (value === 'never' || (value !== undefined && value >= minMs)) {
      set(name, value);
      continue;
    }
    const stopsEviction: boolean = value === undefined && beforeEviction.includes(name);
    const allowed = `a duration from ${formatDuration(minMs)} to ${formatDuration(longestTimingMs)}, such as 90s`;
    refuse(name, `it must be ${allowed}${never ? ', or never' : ''}`, stopsEviction ? ', and never evicting' : '');
    evicts &&= !stopsEviction;
  }
  if (!evicts) policy.evictionDelayMs = 'never';

  // Of a pair that does not fit, the short grace period goes first: it is the one that could harm a live cluster.
  const fits = (): boolean => policy.gracePeriodMs >= intervalsPerGrace * policy.heartbeatIntervalMs;
  const why = 'the grace period must be at least three heartbeat intervals';
  if (!fits() && policy.gracePeriodMs < defaults.gracePeriodMs) refuse('gracePeriod', why);
  if (!fits() && policy.heartbeatIntervalMs !== defaults.heartbeatIntervalMs) refuse('heartbeatInterval', why);
  return { policy, problems };
}

/** The longest time between two beats that are on time. */
export const longestIntervalMs = (policy: Timings): number => 1.25 * policy.heartbeatIntervalMs;

export const isInService = ({ accepted, deleting }: Cluster): boolean => accepted && !deleting;
