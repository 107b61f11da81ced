import { unlessNotFound, within } from '../../clients/temporal.js';
import { finishAll, repeat } from '../../clients/waiting.js';
import { examineWorkflow } from '../../clients/workflow-condition.js';
import { lastTransition } from '../../domain/liveness/transition.js';
import { clusterWorkflowId, fleetWorkflowId } from '../../domain/protocol/names.js';
import { newClusterState } from '../../domain/protocol/state.js';
import { assess, type Member, type Moment } from '../../domain/relay/member.js';
import {
  causes,
  type Concern,
  concernFor,
  lacksVerdict,
  lateAfterMs,
  Rounds,
  type Watched,
} from '../../domain/upkeep/watchdog.js';
import type { Hub, Part, Ward } from '../features/parts.js';
import type { Replica } from '../replica.js';
import { clusterStart } from './signals.js';

const tickMs = 250;
/** The watchdog goes round the fleet by itself, so it also finds a cluster that the relay has overlooked. */
const membersInATick = 125;
const kinds = ['cluster', 'fleet', 'incident', 'orphans'] as const;

/** Replaces workflows that are stuck, closed or missing, and counts the clusters that still get no verdict. */
export class Watchdog implements Part {
  private rounds = new Rounds();
  private round?: Iterator<Member, undefined>;
  private readonly members = new Map<string, Member>();
  private others = new Map<string, Ward>();
  private readonly lackingSinceMs = new Map<Member, number>();
  private readonly replaced;

  constructor(
    private readonly hub: Hub,
    private readonly replica: Pick<Replica, 'fleet' | 'parts' | 'relay'>,
  ) {
    const { metrics, view, clock } = hub;
    this.replaced = metrics.counter(
      'workflows_replaced_total',
      'Workflows that the watchdog replaced.',
      'kind',
      'cause',
    );
    for (const kind of kinds) for (const cause of causes) this.replaced.inc({ kind, cause }, 0);
    metrics.single('workflows_stuck', 'Workflows that the watchdog cannot mend.', () => this.rounds.beyondRepair.size);
    metrics.single('verdicts_missing', 'Clusters whose object has long lacked the verdict that is due.', () => {
      const lacks = [...this.lackingSinceMs];
      return lacks.filter(
        ([{ cluster }, sinceMs]) => clock.monotonicMs() - sinceMs >= lateAfterMs(cluster.policy.gracePeriodMs),
      ).length;
    });
    view.on('removed', (member) => {
      const workflowId = clusterWorkflowId(member.cluster.name);
      this.rounds.forget(workflowId);
      this.members.delete(workflowId);
      this.lackingSinceMs.delete(member);
    });
  }

  run(signal: AbortSignal): Promise<void> {
    return repeat(
      'examine workflows',
      () => tickMs,
      () => this.tick(),
      this.hub.log,
      signal,
      this.hub.clock,
    );
  }

  private async tick(): Promise<void> {
    const { view, clock, signals, isActive } = this.hub;
    if (!isActive()) return this.standDown();
    const moment = view.moment();
    if (!moment) return;
    this.watchMembers(moment);
    this.watchWards(moment);
    if (!signals.isReachable()) return;
    const due = this.rounds.take(clock.monotonicMs()).filter((each) => this.stillHolds(each, moment));
    await finishAll(due.map((each) => this.examine(each)));
  }

  private standDown(): void {
    this.rounds = new Rounds();
    for (const memory of [this.members, this.others, this.lackingSinceMs]) memory.clear();
  }

  private watchMembers(moment: Moment): void {
    this.round ??= this.hub.view.members.values();
    for (let count = 0; count < membersInATick; count++) {
      const member = this.round.next().value;
      if (!member) return (this.round = undefined);
      this.watchMember(member, moment);
    }
  }

  private watchMember(member: Member, moment: Moment): Concern {
    const clockMs = this.hub.clock.monotonicMs();
    const assessment = assess(member, moment);
    const workflowId = clusterWorkflowId(member.cluster.name);
    const concern = concernFor(assessment, this.replica.relay.isBacklogged(member.cluster.name));
    // Enrolments are the relay's to start, at its own pace.
    const mayBe = member.standing ? [] : (['missing', 'completed', 'closed'] as const);
    this.rounds.watch({ workflowId, concern, graceMs: assessment.graceMs, mayBe }, clockMs);
    this.members.set(workflowId, member);
    if (!lacksVerdict(assessment)) this.lackingSinceMs.delete(member);
    else if (!this.lackingSinceMs.has(member)) this.lackingSinceMs.set(member, clockMs);
    return concern;
  }

  /** A round of a large fleet takes a while, and what was urgent at the last one has mostly been done since. */
  private stillHolds({ workflowId, concern }: Watched, moment: Moment): boolean {
    const member = this.members.get(workflowId);
    return concern !== 'urgent' || !member || this.watchMember(member, moment) === concern;
  }

  /** The workflows that are not a cluster's. Each may end by itself, and their owners start them when first needed. */
  private watchWards(moment: Moment): void {
    const { signals, reading, clock } = this.hub;
    const { fleet, parts } = this.replica;
    const wards: Ward[] = parts.flatMap((part) => part.wards?.() ?? []);
    const before = this.others;
    const fleetWard = { workflowId: fleetWorkflowId, restart: () => signals.wakeFleet() };
    this.others = new Map([fleetWard, ...wards].map((ward) => [ward.workflowId, ward]));
    for (const workflowId of before.keys()) if (!this.others.has(workflowId)) this.rounds.forget(workflowId);

    const [graceMs, clockMs] = [reading.defaults.gracePeriodMs, clock.monotonicMs()];
    for (const { workflowId } of wards)
      this.rounds.watch({ workflowId, concern: 'down', graceMs, mayBe: ['completed'] }, clockMs);
    const need =
      fleet.claims(moment).length > 0
        ? ({ concern: 'urgent', mayBe: [] } as const)
        : ({ concern: 'quiet', mayBe: ['missing', 'closed'] } as const);
    this.rounds.watch({ workflowId: fleetWorkflowId, graceMs, ...need }, clockMs);
  }

  private async examine({ workflowId }: Watched): Promise<void> {
    const { temporal, clock, log } = this.hub;
    const condition = await examineWorkflow(temporal, workflowId);
    const wasKnown = this.rounds.beyondRepair.has(workflowId);
    const cause = this.rounds.found(workflowId, condition, clock.monotonicMs());
    const why = condition.is === 'failing' ? (condition.error ?? 'its task keeps timing out') : condition.is;
    if (!wasKnown && this.rounds.beyondRepair.has(workflowId))
      log.error({ workflowId, why }, 'a workflow cannot be mended; run rollcall doctor');
    if (!cause) return;

    if (condition.is === 'failing') {
      const run = temporal.workflow.getHandle(workflowId, condition.runId);
      await within(temporal, 5_000, () => run.terminate(`rollcall replaces this run, which is stuck: ${why}`)).catch(
        unlessNotFound,
      );
    }
    const member = this.members.get(workflowId);
    await (member ? this.restartCluster(member) : this.others.get(workflowId)?.restart());
    this.replaced.inc({ kind: kinds.find((kind) => kind[0] === workflowId[0]), cause });
    log.warn({ workflowId, cause, why }, 'replaced a workflow');
  }

  /** Its first look takes the countdown from the object. The old run may not have told the last transition, however old. */
  private async restartCluster({ cluster, standing }: Member): Promise<void> {
    const { temporal, settings, reading, taskQueue } = this.hub;
    const transition = settings.webhook && standing && lastTransition(standing, cluster);
    const state = { ...newClusterState(cluster.name), outbox: transition ? [{ sink: 'webhook', transition }] : [] };
    const options = { ...clusterStart(cluster.name, taskQueue(), reading.platform.name), args: [state] };
    await within(temporal, 5_000, () =>
      temporal.workflow.start('cluster', { ...options, workflowIdConflictPolicy: 'USE_EXISTING' }),
    );
  }
}
