import { systemClock } from '../../clients/clock.js';
import { leaseResource, leaseSpec } from '../../clients/kubernetes/leases.js';
import { withWatches } from '../../clients/kubernetes/port.js';
import { ProvenWatch } from '../../clients/kubernetes/proven-watch.js';
import { onReconnect } from '../../clients/nats.js';
import { repeat } from '../../clients/waiting.js';
import { maxGapMs } from '../../domain/liveness/hearing.js';
import { nodeLeaseNamespace as namespace, nodeLeasePrefix, NodeLeases } from '../../domain/nodes/leases.js';
import { nodeLimits } from '../../domain/nodes/report.js';
import { prefixes } from '../../domain/protocol/names.js';
import type { Agent, AgentPart } from '../agent.js';

const checkPeriodMs = 500;
const readsAtOnce = 16;

const nodeOf = (leaseName: string): string => leaseName.slice(nodeLeasePrefix.length);

/** Watches the node agents' Leases, and tells the hub which are stale. */
export class NodeReporter implements AgentPart {
  private readonly leases = new NodeLeases();
  private readonly watch: ProvenWatch;
  private sent = { body: '', atMs: -Infinity };

  constructor(private readonly agent: Agent) {
    this.watch = new ProvenWatch(withWatches(agent.kube), systemClock, {
      what: "the node agents' Leases",
      resource: leaseResource,
      namespace,
      log: agent.log,
      maxGapMs: () => maxGapMs(this.leases.durations().shortestMs),
      wants: ({ metadata }) => metadata.name.startsWith(nodeLeasePrefix),
      onUpsert: (lease) => this.leases.see(nodeOf(lease.metadata.name), leaseSpec(lease), performance.now()),
      onDelete: ({ name }) => this.leases.remove(nodeOf(name)),
    });
  }

  run(signal: AbortSignal): Promise<unknown> {
    const { nats, log } = this.agent;
    onReconnect(nats, () => (this.sent.atMs = -Infinity));
    return Promise.all([
      this.watch.run(signal),
      repeat(
        'report on node agents',
        () => checkPeriodMs,
        () => this.check(signal),
        log,
        signal,
      ),
    ]);
  }

  private async check(signal: AbortSignal): Promise<void> {
    const { kube, nats, cluster, replica, log } = this.agent;
    const hearingForMs = this.watch.hearingForMs();
    // A deaf agent says nothing, and the hub's condition runs out.
    if (hearingForMs === undefined || !this.watch.synced) return;

    const suspects = this.leases.suspects(performance.now(), hearingForMs);
    for (let at = 0; at < suspects.length; at += readsAtOnce) {
      const reads = suspects.slice(at, at + readsAtOnce).map(async (node) => {
        const lease = await kube.get({ resource: leaseResource, namespace, name: nodeLeasePrefix + node }, { signal });
        // A read that waited out an outage finds a Lease that nobody could renew.
        if ((this.watch.hearingForMs() ?? 0) >= hearingForMs)
          this.leases.confirm(node, lease && leaseSpec(lease), performance.now());
      });
      await Promise.all(reads);
    }

    const report = this.leases.report();
    if (!report) return;
    const body = JSON.stringify({ ...report, replica });
    const periodMs = Math.min(this.leases.durations().longestMs / 2, nodeLimits.reportPeriodMs);
    if (body === this.sent.body && performance.now() - this.sent.atMs < periodMs) return;
    if (body !== this.sent.body)
      log.info({ total: report.total, stale: report.stale, names: report.names }, 'node agents');
    nats.publish(prefixes.nodes + cluster, body);
    this.sent = { body, atMs: performance.now() };
  }
}
