import type { Kube } from '../../clients/kubernetes/client.js';
import { leaseResource, leaseSpec } from '../../clients/kubernetes/leases.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { type Watch, watchResource } from '../../clients/kubernetes/watch.js';
import { createLogger } from '../../clients/log.js';
import { applyWrite, patchFor, type Taint, withTaints } from '../../platforms/edits.js';
import { type Habits, habits, type Status, statusOf, type StockPlatform, type Told, writeStatus } from './habits.js';
import { Loop } from './loop.js';

export interface StockControllerOptions {
  gracePeriodMs: number;
  /** How far its clock is ahead. */
  skewMs?: number;
  /** Confines it to some clusters. */
  labelSelector?: string;
}

/** A stand-in for a platform's own hub controller: it calls a cluster Unknown when its Lease runs out, and taints it. */
export class StockController {
  /** The cluster of each Unknown that it has written. */
  readonly calledUnknown: string[] = [];
  taintWrites = 0;
  private watch?: Watch;
  private readonly habits: Habits;
  private readonly loop: Loop;
  private readonly seen = new Map<string, { renewTime?: string; atMs: number }>();

  constructor(
    private readonly kube: Kube,
    platform: StockPlatform,
    private readonly options: StockControllerOptions,
  ) {
    this.habits = habits[platform];
    this.loop = new Loop(
      () => options.gracePeriodMs / 8,
      async () => {
        const { items } = await kube.list(this.habits.resource, { labelSelector: options.labelSelector });
        await Promise.allSettled(items.map((cluster) => this.check(cluster)));
      },
    );
  }

  start(): this {
    this.loop.start();
    // The real ones put their taints right within milliseconds. What fails here is left to the next round.
    this.watch ??= watchResource(this.kube, {
      resource: this.habits.resource,
      labelSelector: this.options.labelSelector,
      log: createLogger({ level: 'silent', format: 'json' }),
      onUpsert: (cluster) => void this.taint(cluster).catch(() => undefined),
      onDelete: () => undefined,
    });
    return this;
  }

  async stop(): Promise<void> {
    await Promise.all([this.loop.stop(), this.watch?.stop()]);
    this.watch = undefined;
  }

  private async check(cluster: KubeObject): Promise<void> {
    const { name, uid } = cluster.metadata;
    const nowMs = Date.now() + (this.options.skewMs ?? 0);
    const lease = await this.kube.get({ resource: leaseResource, ...this.habits.leaseRef(name) });
    const renewTime = lease && leaseSpec(lease).renewTime;
    const before = this.seen.get(uid);
    const seen = before && before.renewTime === renewTime ? before : { renewTime, atMs: nowMs };
    this.seen.set(uid, seen);

    const { condition: type, reasons, trustsAgentClock, clockCondition } = this.habits;
    const agoMs = nowMs - (trustsAgentClock && renewTime ? Date.parse(renewTime) : seen.atMs);
    const told: Told[] = [];
    if (clockCondition && before && before !== seen) {
      const status = Math.abs(agoMs) < this.options.gracePeriodMs ? 'True' : 'False';
      if (statusOf(cluster, clockCondition) !== status)
        told.push({ type: clockCondition, status, reason: 'Compared', message: 'By the last renewal.' });
    }
    const ranOut = agoMs >= this.options.gracePeriodMs && statusOf(cluster, type) !== 'Unknown';
    const message = 'The stock controller finds that the Lease has run out.';
    if (ranOut) told.push({ type, status: 'Unknown', reason: reasons.Unknown, message });
    if (told.length > 0) cluster = await writeStatus(this.kube, this.habits, cluster, nowMs, told);
    if (ranOut) this.calledUnknown.push(name);
    await this.taint(cluster);
  }

  private async taint(cluster: KubeObject): Promise<void> {
    const { taints: own, resource, condition, absentIs } = this.habits;
    const wanted = own[(statusOf(cluster, condition) ?? absentIs) as Status];
    const owns = (taint: Taint): boolean => Object.values(own).some(({ key }) => key === taint.key);
    const found = (cluster.spec as { taints?: Taint[] } | undefined)?.taints ?? [];
    const patch = patchFor(cluster, { spec: { taints: withTaints(found, wanted ? [wanted] : [], owns) } });
    if (!patch) return;
    await applyWrite(this.kube, resource, cluster, { patch });
    this.taintWrites += 1;
  }
}
