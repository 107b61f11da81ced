import type { Client } from '@temporalio/client';
import pMap from 'p-map';
import { within } from '../../../clients/temporal.js';
import { examineWorkflow } from '../../../clients/workflow-condition.js';
import { hearingAt } from '../../../domain/liveness/hearing.js';
import { isDownVerdict } from '../../../domain/liveness/standing.js';
import { orphansWorkflowId } from '../../../domain/orphans/names.js';
import { purposeWords } from '../../../domain/protocol/looks.js';
import { clusterWorkflowId, fleetWorkflowId, incidentWorkflowId } from '../../../domain/protocol/names.js';
import type { ClusterState } from '../../../domain/protocol/state.js';
import { cleanText } from '../../../domain/text/text.js';
import { lateAfterMs } from '../../../domain/upkeep/watchdog.js';
import type { Fleet, Listed } from '../../../reports/status/fleet.js';
import type { Snapshot } from '../../../reports/status/snapshot.js';
import { formatAge } from '../../../domain/text/age.js';
import { counted } from '../../output/print.js';
import { failed, type Finding, orOk } from './finding.js';

/** Those most in need come first. The hub's watchdog goes through all of them. */
const mostClusters = 40;
const lastingFailures = 3;

const troubles = {
  stuck: [
    'workflows are stuck: their tasks keep failing',
    "The hub replaces them, so run doctor again in a minute. If they are still here, their replacements fail too: read the hub's log, and check that all replicas are of one release.",
  ],
  paused: ['workflows are paused in Temporal', 'Unpause or terminate them. To stop evictions, use rollcall pause.'],
  foreign: [
    "workflows on another task queue have the ids of the hub's",
    'Terminate them, or give the hub a Temporal namespace of its own.',
  ],
  looks: [
    'the hub keeps failing to check or write some clusters',
    'Mend what the errors name. The hub tries again by itself.',
  ],
} as const;
type Trouble = { kind: keyof typeof troubles; name: string };

/** How long a Ready cluster has been silent past its deadline, while the hub was hearing. */
function unjudgedForMs({ cluster, standing, beat }: Listed, { pulse, nowMs }: Snapshot): number {
  if (!pulse || !beat || standing?.verdict !== 'ready' || !cluster.accepted) return 0;
  const graceMs = Math.max(cluster.policy.gracePeriodMs, standing.gracePeriodMs, standing.formerGrace?.periodMs ?? 0);
  const hearingSinceMs = hearingAt(pulse, nowMs, cluster.policy.gracePeriodMs)?.sinceMs ?? Infinity;
  const bridgeSinceMs = standing.viaLease ? (pulse.bridgeSinceMs ?? Infinity) : 0;
  return Math.max(0, nowMs - Math.max(beat.atMs, hearingSinceMs, bridgeSinceMs) - graceMs);
}

/** For a hub that runs: whether its workflows do their work. */
export async function checkWorkflows(client: Client, { listed }: Fleet, snapshot: Snapshot): Promise<Finding[]> {
  const need = (each: Listed): number => {
    const { standing, cluster } = each;
    if (!standing || cluster.deleting || unjudgedForMs(each, snapshot) > 0) return 3;
    return !isDownVerdict(standing) ? 0 : standing.evictedAtMs === undefined ? 2 : 1;
  };
  const sample = listed.toSorted((a, b) => need(b) - need(a)).slice(0, mostClusters);
  const others = [
    fleetWorkflowId,
    ...(snapshot.pulse?.incidents?.open ?? []).slice(0, mostClusters).map(({ id }) => incidentWorkflowId(id)),
    ...sample.map(({ cluster }) => orphansWorkflowId(cluster.name)),
  ];
  const exams = [
    ...sample.map((each) => () => troubleOf(client, clusterWorkflowId(each.cluster.name), need(each) > 0)),
    ...others.map((workflowId) => () => troubleOf(client, workflowId, false)),
  ];
  const found = (await pMap(exams, (exam) => exam(), { concurrency: 16 })).flatMap((trouble) => trouble ?? []);

  const findings = Object.entries(troubles).flatMap(([kind, [message, fix]]) => {
    const names = found.filter((trouble) => trouble.kind === kind).map(({ name }) => name);
    return names.length > 0 ? [failed(message, fix, names)] : [];
  });
  const late = listed.filter((each) => unjudgedForMs(each, snapshot) >= lateAfterMs(each.cluster.policy.gracePeriodMs));
  if (late.length > 0) {
    const names = late.map((each) => `${each.cluster.name}: ${formatAge(unjudgedForMs(each, snapshot))} late`);
    const fix =
      'Mend the other failures first. Then run rollcall explain NAME, and look for a backlog on the task queue.';
    findings.push(failed('clusters that are silent are still called Ready', fix, names));
  }
  return orOk(
    findings,
    `no verdict is late, and the workflows of ${counted(sample.length, 'cluster')} were examined and are not stuck`,
  );
}

async function troubleOf(client: Client, workflowId: string, askForFailure: boolean): Promise<Trouble | undefined> {
  const condition = await examineWorkflow(client, workflowId);
  if (condition.is === 'paused' || condition.is === 'foreign') return { kind: condition.is, name: workflowId };
  if (condition.is === 'failing' && (condition.error !== undefined || condition.failures >= lastingFailures))
    return { kind: 'stuck', name: `${workflowId}: ${condition.error ?? 'its task times out'}` };
  if (condition.is !== 'running' || !askForFailure) return undefined;

  // A busy hub may not answer in time, and that is no finding.
  const query = (): Promise<ClusterState> => client.workflow.getHandle(workflowId).query<ClusterState>('actor');
  const failure = (await within(client, 3_000, query).catch(() => undefined))?.failure;
  if (!failure || failure.attempts < lastingFailures) return undefined;
  return {
    kind: 'looks',
    name: `${workflowId} cannot ${purposeWords[failure.purpose]}: ${cleanText(failure.message, 300)}`,
  };
}
