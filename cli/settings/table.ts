import { formatDelay, longestTimingMs, modes, type TimingName, timingRules } from '../../domain/liveness/policy.js';
import { isClusterName } from '../../domain/protocol/names.js';
import { parseDays } from '../../domain/text/duration.js';
import { nativeDefaults, timingHelp } from '../../platforms/native/timings.js';
import { platformNames } from '../../platforms/platform.js';
import { connectionSettings } from './connections.js';
import {
  choice,
  custom,
  duration,
  durationOr,
  file,
  flag,
  hostPort,
  httpUrl,
  number,
  numberOr,
  type SettingTable,
  text,
} from './types.js';

const range = (name: TimingName): { minMs: number; maxMs: number } => ({
  minMs: timingRules[name].minMs,
  maxMs: longestTimingMs,
});
const about = (name: TimingName): { help: string; defaultHelp: string } => ({
  help: timingHelp[name],
  defaultHelp: `${formatDelay(nativeDefaults[`${name}Ms`])} on native`,
});
const objectName = custom('a Kubernetes name: lower-case letters, digits, - and .', (name) =>
  isClusterName(name) ? name : undefined,
);

const embeddedPorts = custom('three different ports, as in 4222,7233,8233', (list) => {
  const ports = list.split(',').map((each) => number({ min: 1, max: 65_535, integer: true }).parse(each.trim()));
  const [nats, temporal, temporalUi] = ports;
  const differ = ports.length === 3 && new Set(ports).size === 3;
  return nats && temporal && temporalUi && differ ? { nats, temporal, temporalUi } : undefined;
});

const journalAge = {
  ...custom('a duration from 1h to 3650d, or off', (text): number | 'off' | undefined => {
    const ms = parseDays(text) ?? 0;
    return text.toLowerCase() === 'off' ? 'off' : ms >= 3_600_000 && ms <= longestTimingMs ? ms : undefined;
  }),
  placeholder: 'duration|off',
};

/** Every setting of every command. Each is a flag, a variable and a key in the settings file. */
export const settings = {
  ...connectionSettings,

  logLevel: { type: choice(['debug', 'info', 'warn', 'error']), help: 'The least that is logged.', default: 'info' },
  logFormat: {
    type: choice(['auto', 'json', 'pretty']),
    help: 'auto is pretty on a terminal, and JSON elsewhere.',
    default: 'auto',
  },
  listen: {
    type: hostPort(),
    help: 'Where to serve /healthz, /readyz and /metrics.',
    defaultHelp: 'a free port on 127.0.0.1',
    default: '127.0.0.1:0',
  },
  embedded: {
    type: flag(),
    help: 'Run a NATS and a Temporal of its own on loopback, with their data in --data-dir. For trials and small fleets.',
    default: 'false',
  },
  embeddedPorts: {
    type: embeddedPorts,
    help: 'The ports of the embedded NATS, Temporal and Temporal UI, as in 4222,7233,8233.',
    defaultHelp: 'free ones, which are kept over restarts',
  },

  platform: { type: choice(platformNames), help: 'Whose cluster objects to watch.', default: 'native' },
  mode: {
    type: choice(modes),
    help: 'observe writes nothing to Kubernetes; mark writes all but evictions; enforce evicts.',
    defaultHelp: 'enforce on native, else observe',
  },
  heartbeatInterval: { type: duration(range('heartbeatInterval')), ...about('heartbeatInterval') },
  gracePeriod: { type: duration(range('gracePeriod')), ...about('gracePeriod') },
  startupGracePeriod: { type: duration(range('startupGracePeriod')), ...about('startupGracePeriod') },
  evictionDelay: { type: durationOr('never', range('evictionDelay')), ...about('evictionDelay') },
  failureThreshold: { type: duration(range('failureThreshold')), ...about('failureThreshold') },
  recoveryThreshold: { type: duration(range('recoveryThreshold')), ...about('recoveryThreshold') },
  orphanEvictionDelay: { type: durationOr('never', range('orphanEvictionDelay')), ...about('orphanEvictionDelay') },
  agentDownDelay: {
    type: durationOr('never', range('agentDownDelay')),
    help: timingHelp.agentDownDelay,
    defaultHelp: 'never',
  },
  witnessSecretNamespaces: {
    type: custom('namespaces, with commas between', (given) => {
      const names = given.split(/[\s,]+/).filter(Boolean);
      return names.every(isClusterName) ? names : undefined;
    }),
    help: "Where the Secrets that clusters' objects name may be read, to ask their API servers.",
  },

  evictionsPerMinute: { type: number({ min: 0.01, max: 6_000 }), help: 'Clusters, fleet-wide.', default: '6' },
  brakeThreshold: {
    type: numberOr('off', { min: 0.01, max: 1 }),
    help: 'An incident opens when this share of the fleet or of a group, and 3 at least, is down. off opens none at all.',
    default: '0.55',
  },
  togetherThreshold: {
    type: number({ min: 0.01, max: 1 }),
    help: 'And when this share of the fleet, and 3 at least, went down within one grace period.',
    default: '0.25',
  },
  evictionBudget: {
    type: number({ min: 0, max: 1 }),
    help: 'And when more than this share of the fleet, and more than 3, would be evicted in a day without approval.',
    default: '0.2',
  },
  incidentDelay: {
    type: durationOr('never', { maxMs: longestTimingMs }),
    help: 'From the opening of an incident until it approves itself, or never.',
    default: 'never',
  },
  brakeGroupLabel: {
    type: text({ pattern: /^([a-z0-9.-]+\/)?[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/, allowed: "a label's key" }),
    help: "A cluster's group is its value of this label, else its region on the platform.",
    default: 'topology.kubernetes.io/region',
  },
  maxHold: {
    type: duration({ minMs: 1_000, maxMs: longestTimingMs }),
    help: 'The longest that a hold may keep an eviction waiting.',
    default: '168h',
  },
  checkpointInterval: {
    type: durationOr('auto', { maxMs: 24 * 3_600_000 }),
    help: "How often a healthy cluster's workflow is signalled. 0s signals every beat.",
    default: 'auto',
  },
  streamReplicas: {
    type: numberOr('auto', { min: 1, max: 5, integer: true }),
    help: 'Copies of the beat store, when the hub creates it. auto is 3 in a NATS cluster, else 1.',
    default: 'auto',
  },
  journalAge: {
    type: journalAge,
    help: 'How long the journal, which report and the console read, keeps a record. off keeps no journal.',
    default: '90d',
  },
  temporalUiUrl: { type: httpUrl(), help: "The Temporal UI's address, for links to a cluster's history." },
  webhookUrl: { type: httpUrl(), help: 'Gets each transition as a CloudEvent.', secret: true },
  webhookSecretFile: { type: file(), help: "Holds the secret that signs the webhook's requests." },
  argocdNamespace: {
    type: objectName,
    help: "Where Argo CD's cluster Secrets are. On other platforms than argocd, the state label is copied to them.",
    defaultHelp: 'argocd on argocd, else none',
  },
  argocdSkip: {
    type: flag(),
    help: 'Have Argo CD skip an evicted cluster. On argocd it always does; elsewhere this needs argocdNamespace.',
    default: 'false',
  },
  publishClusterProfiles: { type: objectName, help: 'Keep a ClusterProfile for each cluster in this namespace.' },
  mirrorLeases: {
    type: flag(),
    help: "Renew the platform's Lease for clusters that are heard only over NATS.",
    default: 'false',
  },
  manageLifecycle: {
    type: flag(),
    help: "On karmada, do the stock cluster controller's work of joining and leaving.",
    default: 'false',
  },
  judgePush: {
    type: flag(),
    help: 'On karmada, judge Push clusters too, by the Ready condition that the control plane writes.',
    default: 'false',
  },
  guard: {
    type: flag(),
    help: "On ocm, in mode enforce, keep up the policy that rollcall guard prints, which holds back OCM's own taints.",
    default: 'false',
  },
  guardDuration: {
    type: duration({ minMs: 1_000, maxMs: 30 * 24 * 3_600_000 }),
    help: 'How long the guard lasts once the hub cannot work. OCM then drops clusters by itself.',
    default: '30m',
  },
  takeOver: {
    type: flag(),
    help: 'Take the stream and the Temporal namespace from the hub that owns them, which then stops. For one start.',
    default: 'false',
  },
  perClusterMetrics: { type: flag(), help: 'Export series for each cluster.', default: 'false' },

  cluster: { type: objectName, help: "This cluster's name on the hub." },
  clusterId: {
    type: text({ pattern: /^[\x21-\x7e]{1,128}$/, allowed: 'up to 128 visible ASCII characters' }),
    help: 'Tells this cluster from another of the same name.',
    defaultHelp: 'the UID of kube-system',
  },
  klusterlet: {
    type: objectName,
    help: "Handle orphans, with the work agent's id and the hub's URL taken from the Klusterlet of this name.",
  },
  workAgentId: {
    type: text(),
    help: "The work agent's id, as in spec.agentID. With --hub-server, it turns on orphan handling.",
  },
  hubServer: { type: httpUrl(), help: "The hub's API server URL, exactly as the work agent knows it." },
  watchNodeAgents: { type: flag(), help: 'Report node agents whose Leases are stale.', default: 'false' },
  node: { type: objectName, help: 'The node whose Lease to renew.' },
  nodeLeaseDuration: {
    type: duration({ minMs: 1_000, maxMs: 3_600_000 }),
    help: "The length of a node agent's Lease. It is renewed every quarter of that.",
    default: '40s',
  },
} satisfies SettingTable;
