import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { describeError, repeat } from '../../../clients/waiting.js';
import { isDoubt } from '../../../domain/liveness/beat.js';
import { doubt, isUnprovenAddress, type Outcome, type ProbeReport } from '../../../domain/probes/beats.js';
import { hubTrouble } from '../../../domain/probes/blame.js';
import { type Miss, probeProof, probeTimeoutMs } from '../../../domain/probes/hearing.js';
import { nextProbeMs, secondTryInMs } from '../../../domain/probes/schedule.js';
import { prefixes } from '../../../domain/protocol/names.js';
import { DeadlineQueue } from '../../../domain/relay/deadline-queue.js';
import type { Member } from '../../../domain/relay/member.js';
import { cleanText } from '../../../domain/text/text.js';
import type { Hub, Part } from '../parts.js';
import { Controls } from './controls.js';
import { Target } from './target.js';

const tickMs = 50;
/** After a stall every probe is due, and their handshakes must not make another. */
const startsPerTick = 100;
const warnEveryMs = 60_000;

/**
 * Turns the answers of clusters that have no agent into beats. The active replica asks each of them in every interval,
 * and the others ask those whose beat is late. No probe waits for another.
 */
export class Prober implements Part {
  private readonly targets = new Map<Member, Target>();
  private readonly planned = new DeadlineQueue<Target>();
  private readonly due = new Set<Target>();
  private readonly underWay = new Set<Target>();
  private readonly controls: Controls;
  private readonly probes;
  private warnedAtMs = -Infinity;

  constructor(private readonly hub: Hub) {
    const { view, metrics, clock } = hub;
    this.controls = new Controls(this.targets, clock);
    view.on('seen', (object) => this.see(object));
    view.on('removed', (member) => this.forget(member));
    this.probes = metrics.counter('probes_total', 'Probes of clusters that have no agent.', 'result');
    metrics.single('probes_deaf_clusters', 'Clusters with no agent that no replica can probe.', () => {
      const nowMs = view.moment()?.nowMs;
      const isDeaf = (member: Member): boolean =>
        nowMs !== undefined && !probeProof(member, member.cluster.policy, nowMs);
      return [...this.targets.keys()].filter(isDeaf).length;
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { log, clock } = this.hub;
    await repeat(
      'probe clusters',
      () => (this.targets.size > 0 ? tickMs : 500),
      () => this.startDue(),
      log,
      signal,
      clock,
    );
    for (const member of this.targets.keys()) this.forget(member);
  }

  private see(object: KubeObject): void {
    const member = this.hub.view.members.get(object.metadata.name);
    if (!member) return;
    if (!member.cluster.agentless || !member.cluster.accepted) return this.forget(member);
    const target = this.targets.get(member) ?? new Target(this.hub, member);
    this.targets.set(member, target);
    target.see(object);
    this.planned.bringForward(target, nextProbeMs(member.cluster, this.hub.clock.monotonicMs()));
  }

  private forget(member: Member): void {
    const target = this.targets.get(member);
    if (!target) return;
    target.close();
    this.targets.delete(member);
    this.planned.delete(target);
    this.due.delete(target);
  }

  private startDue(): void {
    const { view, clock, isActive } = this.hub;
    const nowMs = view.moment()?.nowMs;
    if (nowMs === undefined) return;
    const clockMs = clock.monotonicMs();
    for (const target of this.planned.takeDue(clockMs)) this.due.add(target);
    let started = 0;
    for (const target of this.due) {
      if (started >= startsPerTick) return;
      this.due.delete(target);
      const { cluster, sources } = target.member;
      const waitMs = isActive() ? 0 : secondTryInMs(cluster, sources.probe?.atMs, nowMs);
      this.planned.set(target, waitMs > 0 ? clockMs + waitMs : nextProbeMs(cluster, clockMs));
      if (waitMs > 0) target.failing = false;
      if (waitMs > 0 || this.underWay.has(target)) continue;
      started += 1;
      this.underWay.add(target);
      void this.probe(target)
        .catch((error: unknown) => this.storeTrouble(target.member, describeError(error)))
        // The store is out of reach, which the pulse tells.
        .catch(() => undefined)
        .finally(() => this.underWay.delete(target));
    }
  }

  private async probe(target: Target): Promise<void> {
    const { member } = target;
    const askedAtMs = this.hub.clock.monotonicMs();
    const result = await target.probe();
    if (this.targets.get(member) !== target) return target.close();
    await ('healthy' in result ? this.storeBeat(member, result) : this.storeFailure(member, result, askedAtMs));
  }

  private async storeBeat({ cluster }: Member, report: ProbeReport): Promise<void> {
    await this.hub.store.put(prefixes.livez + cluster.name, JSON.stringify(report));
    this.probes.inc({ result: report.healthy ? 'alive' : isDoubt(report.reason) ? 'doubt' : 'ill' });
  }

  private async storeFailure(member: Member, failed: Outcome & { url: string }, askedAtMs: number): Promise<void> {
    const { store, view } = this.hub;
    const { name, policy } = member.cluster;
    const sinceMs = askedAtMs - probeTimeoutMs(policy) / 4;
    const controlAnswered = await this.controls.answer(
      sinceMs,
      failed.failure === 'name',
      view.moment()?.nowMs ?? Infinity,
    );
    const trouble = hubTrouble(failed, controlAnswered, member, this.controls.peers());
    if (trouble) return this.storeTrouble(member, trouble);

    const last = await store.last(prefixes.livez + name);
    if (isUnprovenAddress(failed.url, last?.data, member.sources.nats !== undefined))
      return this.storeBeat(
        member,
        doubt(`No answer from ${failed.url} (${failed.detail}), and it is not known to be the right address.`),
      );
    const previous = probeProof(member, policy, view.moment()?.nowMs ?? Infinity);
    await store.put(prefixes.miss + name, JSON.stringify({ detail: failed.detail, previous } satisfies Miss));
    this.probes.inc({ result: 'missed' });
  }

  /** Another replica may still be hearing the cluster, and its proof must stand. */
  private async storeTrouble(member: Member, why: string): Promise<void> {
    const { store, view, clock, log } = this.hub;
    const { name, policy } = member.cluster;
    this.probes.inc({ result: 'deaf' });
    if (clock.monotonicMs() - this.warnedAtMs >= warnEveryMs) {
      this.warnedAtMs = clock.monotonicMs();
      log.warn({ cluster: name, why }, 'this replica cannot probe, so the silence does not count');
    }
    const nowMs = view.moment()?.nowMs;
    if (nowMs === undefined || probeProof(member, policy, nowMs)) return;
    await store.put(prefixes.miss + name, JSON.stringify({ detail: cleanText(why, 200), deaf: true } satisfies Miss));
  }
}
