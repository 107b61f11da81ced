/** The names that outside programs depend on. */

export const streamName = 'ROLLCALL';

const root = 'rollcall.v1';

/** Each of these is followed by a cluster's name, dots included. */
export const prefixes = {
  beat: `${root}.beat.`,
  lease: `${root}.hub.lease.`,
  livez: `${root}.hub.livez.`,
  miss: `${root}.hub.miss.`,
  observed: `${root}.hub.observed.`,
  trial: `${root}.hub.trial.`,
  ask: `${root}.ask.`,
  assignment: `${root}.assignment.`,
  nodes: `${root}.nodes.`,
  inventory: `${root}.inventory.`,
  command: `${root}.command.`,
} as const;

export const pulseSubject = `${root}.hub.pulse`;
/** Written and read back, to learn the store's time. */
export const timeSubject = `${root}.hub.probe`;
export const streamSubjects = [`${prefixes.beat}>`, `${root}.hub.>`];

/** No name holds `_`, so the inbox of `a` never covers that of `a.b`. */
export const inboxPrefix = (cluster: string): string => `${root}.inbox.${cluster}._`;

/** A sender chooses its reply subject, and must not make the hub publish a beat or a command on its behalf. */
export const mayReplyTo = (cluster: string, reply: string | undefined): boolean =>
  reply !== undefined && (reply.startsWith(`${inboxPrefix(cluster)}.`) || reply.startsWith('_'));

export const taskQueue = 'rollcall-2';
/** The task queue of format 1. Its runs cross over to `taskQueue`. */
export const releasedTaskQueue = 'rollcall';
/** Finds rollcall's running workflows, and no others in the namespace. */
export const runningQuery = `TaskQueue IN ('${taskQueue}', '${releasedTaskQueue}') AND ExecutionStatus = 'Running'`;
/** Deliveries have a queue of their own, so that a slow receiver cannot take a verdict's slot. */
export const deliveryTaskQueue = 'rollcall-deliveries';
/** So have questions to witnesses, which may hang. */
export const witnessTaskQueue = 'rollcall-witnesses';
export const incidentWorkflowId = (id: string): string => `incident:${id}`;
export const fleetWorkflowId = 'fleet';
/** Temporal's SQL stores hold 255 characters of an id. The longest names get a prefix of one letter, and so just fit. */
export const workflowIdOf = (kind: 'cluster' | 'orphans', cluster: string): string =>
  `${kind.length + cluster.length < 255 ? kind : kind[0]}:${cluster}`;
export const clusterWorkflowId = (cluster: string): string => workflowIdOf('cluster', cluster);

/** The cluster whose workflow has this id, or undefined for any other workflow. */
export const clusterOfWorkflow = (workflowId: string): string | undefined =>
  /^c(?:luster)?:(.*)$/s.exec(workflowId)?.[1];

/** A run's page in the Temporal UI, or else that of the workflow's newest, if the UI's address is known. */
export function workflowUrl(
  ui: { temporalUiUrl?: string; temporalNamespace: string },
  workflowId: string,
  runId?: string,
): string | undefined {
  const run = runId ? `/${encodeURIComponent(runId)}` : '';
  const path = `namespaces/${encodeURIComponent(ui.temporalNamespace)}/workflows/${encodeURIComponent(workflowId)}`;
  return ui.temporalUiUrl && `${ui.temporalUiUrl.replace(/\/+$/, '')}/${path}${run}`;
}

export const keys = {
  state: 'rollcall.dev/state',
  standing: 'rollcall.dev/standing',
  evictionWaiting: 'rollcall.dev/eviction-waiting',
  diagnosis: 'rollcall.dev/diagnosis',
  apiServerUrl: 'rollcall.dev/api-server-url',
  apiServerCa: 'rollcall.dev/api-server-ca',
  natsOnly: 'rollcall.dev/nats-only',
  skipping: 'rollcall.dev/skipping',
  holdUntil: 'rollcall.dev/hold-until',
  holdReason: 'rollcall.dev/hold-reason',
  rebind: 'rollcall.dev/rebind',
  clusterUid: 'rollcall.dev/cluster-uid',
  clusterName: 'rollcall.dev/cluster-name',
  finalizer: 'rollcall.dev/cluster',
  notReady: 'rollcall.dev/not-ready',
  unreachable: 'rollcall.dev/unreachable',
  evicted: 'rollcall.dev/evicted',
  notAccepted: 'rollcall.dev/not-accepted',
} as const;

const dnsSubdomain = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

/** Whether Kubernetes would take this as an object's name. Such a name is safe in a subject and in a URL. */
export const isClusterName = (name: string): boolean => name.length <= 253 && dnsSubdomain.test(name);

export const kebabCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
