import type { Kube } from '../../clients/kubernetes/client.js';
import { isStatus } from '../../clients/kubernetes/errors.js';
import { leaseResource } from '../../clients/kubernetes/leases.js';
import { type KubeObject, microTime } from '../../clients/kubernetes/objects.js';
import { type Habits, habits, statusOf, type StockPlatform, type Told, writeStatus } from './habits.js';
import { Loop } from './loop.js';

export interface StockAgentOptions {
  intervalMs: number;
  /** How far its clock is ahead. */
  skewMs?: number;
  /** How often it checks the condition. By default, at each renewal. */
  statusIntervalMs?: number;
}

/** A stand-in for a klusterlet, a karmada-agent or a gardenlet: it renews its Lease, and writes True or False. */
export class StockAgent {
  healthy = true;
  /** While false it only renews, as a real one does for a while after an outage, or until its own threshold is met. */
  reports = true;
  skewMs: number;
  /** By this machine's true clock, just before the last renewal that worked was sent. */
  lastRenewalAtMs = 0;
  renewals = 0;
  private readonly habits: Habits;
  private readonly loop: Loop;
  private lease?: KubeObject;
  private statusAtMs = -Infinity;

  constructor(
    private readonly kube: Kube,
    platform: StockPlatform,
    readonly cluster: string,
    private readonly options: StockAgentOptions,
  ) {
    this.habits = habits[platform];
    this.skewMs = options.skewMs ?? 0;
    this.loop = new Loop(
      () => options.intervalMs * (1 + Math.random() / 4),
      () => this.round(),
    );
  }

  start(): this {
    this.loop.start();
    return this;
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    this.lease = undefined;
    this.statusAtMs = -Infinity;
  }

  private async round(): Promise<void> {
    // An agent that cannot say False shows ill health by not renewing.
    if (!this.healthy && !this.habits.reasons.False) return;
    await this.renew().catch((error: unknown) => {
      if (!isStatus(error, 409)) throw error;
      return this.renew();
    });
    if (this.reports && performance.now() - this.statusAtMs >= (this.options.statusIntervalMs ?? 0))
      await this.report();
  }

  private getCluster(): Promise<KubeObject | undefined> {
    return this.kube.get({ resource: this.habits.resource, name: this.cluster });
  }

  private async renew(): Promise<void> {
    const ref = this.habits.leaseRef(this.cluster);
    const held = this.lease ?? (await this.kube.get({ resource: leaseResource, ...ref }));
    this.lease = undefined;
    const atMs = Date.now();
    const renewed = (spec: unknown): object => ({ ...(spec as object), renewTime: microTime(atMs + this.skewMs) });
    if (held) {
      this.lease = await this.kube.update({ resource: leaseResource, ...ref }, { ...held, spec: renewed(held.spec) });
    } else {
      const cluster = await this.getCluster();
      if (!cluster) return;
      const { metadata, spec } = this.habits.lease(cluster, this.options.intervalMs);
      this.lease = await this.kube.create(leaseResource, { metadata: { ...metadata, ...ref }, spec: renewed(spec) });
    }
    this.lastRenewalAtMs = atMs;
    this.renewals += 1;
  }

  private async report(): Promise<void> {
    const { condition: type, reasons, clockCondition, joined } = this.habits;
    const cluster = await this.getCluster();
    const status = this.healthy ? 'True' : 'False';
    if (!cluster || statusOf(cluster, clockCondition) === 'False') return;
    if (statusOf(cluster, type) !== status && reasons[status]) {
      const message = `The stock agent finds the cluster ${this.healthy ? 'well' : 'unwell'}.`;
      const told: Told[] = [{ type, status, reason: reasons[status], message }];
      if (joined.condition && !statusOf(cluster, joined.condition))
        told.push({ type: joined.condition, status: 'True', reason: 'Joined', message: 'The stock agent has joined.' });
      await writeStatus(this.kube, this.habits, cluster, Date.now() + this.skewMs, told, joined.fields);
    }
    this.statusAtMs = performance.now();
  }
}
