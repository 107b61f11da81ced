import { isStatus } from '../../../clients/kubernetes/errors.js';
import { describeError, repeat } from '../../../clients/waiting.js';
import { hearingAt } from '../../../domain/liveness/hearing.js';
import {
  type Heard,
  judgeNodes,
  type NodeFinding,
  parseNodeReport,
  withReport,
  worstReport,
} from '../../../domain/nodes/report.js';
import type { Member } from '../../../domain/relay/member.js';
import { applyWrite } from '../../../platforms/edits.js';
import type { Readiness } from '../../../platforms/platform.js';
import type { Hub, Part } from '../parts.js';
import { nodeConditionOf, nodeConditionWrite, shows } from './write.js';

const scanPeriodMs = 500;
const writesAtOnce = 4;
/** A sender that keeps changing its report costs no more writes than this allows. */
const writeEveryMs = 2_000;
const retryAfterMs = 10_000;

/** Its times are by this replica's own clock. */
interface Nodes {
  reports: Heard[];
  heardAtMs: number;
  /** As it is on the object. */
  condition?: Readiness;
  writeFromMs: number;
}

/** Shows agents' reports as the condition NodeAgentsHealthy. Every replica listens, and the active one writes. */
export class NodeConditions implements Part {
  private readonly byMember = new Map<Member, Nodes>();
  private readonly refused;
  private writing = 0;

  constructor(private readonly hub: Hub) {
    const { view, metrics } = hub;
    this.refused = metrics.counter('node_reports_refused_total', 'Reports on node agents that were dropped.', 'reason');
    view.on('seen', (object) => {
      const member = view.members.get(object.metadata.name);
      const condition = nodeConditionOf(object);
      if (member && (condition || this.byMember.has(member))) this.nodesOf(member).condition = condition;
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { intake, log } = this.hub;
    const listening = intake.listen('nodes', { signal }, (name, { data }) => this.receive(name, data));
    await repeat(
      'show the state of node agents',
      () => scanPeriodMs,
      () => this.scan(signal),
      log,
      signal,
    );
    await listening;
  }

  private nodesOf(member: Member): Nodes {
    const nodes = this.byMember.get(member) ?? { reports: [], heardAtMs: performance.now(), writeFromMs: -Infinity };
    this.byMember.set(member, nodes);
    return nodes;
  }

  private receive(name: string, data: Uint8Array): void {
    const member = this.hub.view.members.get(name);
    if (!member?.cluster.accepted) return this.refused.inc({ reason: member ? 'not_accepted' : 'unknown_cluster' });
    const report = parseNodeReport(data);
    if (!report) return this.refused.inc({ reason: 'malformed' });
    const nodes = this.nodesOf(member);
    nodes.heardAtMs = performance.now();
    nodes.reports = withReport(nodes.reports, report, nodes.heardAtMs);
  }

  private scan(signal: AbortSignal): void {
    const { view, isActive } = this.hub;
    for (const member of this.byMember.keys())
      if (view.members.get(member.cluster.name) !== member) this.byMember.delete(member);
    const moment = view.moment();
    const hearing = moment && hearingAt(moment.pulse, moment.nowMs);
    if (!hearing || !isActive()) return;

    const clockMs = performance.now();
    for (const [member, nodes] of this.byMember) {
      if (this.writing >= writesAtOnce) return;
      if (clockMs < nodes.writeFromMs) continue;
      const ageMs = clockMs - nodes.heardAtMs;
      const finding = judgeNodes({
        report: worstReport(nodes.reports),
        ageMs,
        hearingForMs: moment.nowMs - hearing.sinceMs,
        clusterSilent: member.standing?.verdict === 'silent' && ageMs >= member.cluster.policy.gracePeriodMs,
        current: nodes.condition,
      });
      if (finding && !shows(nodes.condition, finding))
        void this.write(member, nodes, finding, moment.nowMs, signal).then(() => this.scan(signal));
    }
  }

  private async write(
    member: Member,
    nodes: Nodes,
    finding: NodeFinding,
    nowMs: number,
    signal: AbortSignal,
  ): Promise<void> {
    const { kube, reading, metrics, log } = this.hub;
    const { resource } = reading.platform;
    const { name, uid } = member.cluster;
    let waitMs = writeEveryMs;
    nodes.writeFromMs = Infinity;
    this.writing += 1;
    try {
      const object = await kube.get({ resource, name }, { signal });
      const write = object?.metadata.uid === uid && nodeConditionWrite(reading.platform, object, finding, nowMs);
      if (!write) return;
      await applyWrite(kube, resource, object, write, signal);
      log.info({ cluster: name, status: finding.status, detail: finding.message }, 'node agents');
    } catch (error) {
      if (isStatus(error, 409) || signal.aborted) return;
      waitMs = retryAfterMs;
      metrics.failedLooks.inc({ activity: 'nodeAgents' });
      log.warn(
        { cluster: name, why: describeError(error) },
        'cannot show the state of node agents, and will try again',
      );
    } finally {
      nodes.writeFromMs = performance.now() + waitMs;
      this.writing -= 1;
    }
  }
}
