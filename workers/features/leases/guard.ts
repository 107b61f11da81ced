import { leaseResource, leaseSpec } from '../../../clients/kubernetes/leases.js';
import { type KubeObject, microTime } from '../../../clients/kubernetes/objects.js';
import { repeat } from '../../../clients/waiting.js';
import { hearingAt } from '../../../domain/liveness/hearing.js';
import { parseTime } from '../../../domain/text/text.js';
import { guardHolds, guardRefs } from '../../../platforms/ocm/guard.js';
import type { Core, Part } from '../parts.js';
import type { Bridge } from './bridge.js';

const roundMs = 250;
const renewalsPerDuration = 10;
const slowestRenewalMs = 60_000;

const renewTimeOf = (lease: KubeObject | undefined): number =>
  (lease && parseTime(leaseSpec(lease).renewTime ?? '')) ?? 0;

/** Keeps OCM's guard up while this hub can judge and evict. Every replica reads the Lease, and the active one renews it. */
export class GuardKeeper implements Part {
  private readAtMs = -Infinity;
  private renewedAtMs = -Infinity;
  /** The API server has been out of reach since the last renewal. */
  private outage = false;
  private inForce = true;
  /** The Lease's `renewTime` when it was last read, or 0 if there was no Lease. */
  private renewTimeMs?: number;

  constructor(
    private readonly core: Core,
    private readonly bridge: Bridge,
    private readonly durationMs: number,
  ) {
    const { metrics } = core;
    metrics.single(
      'guard_in_force',
      "0 if the guard's policy is missing, or let a dry run of OCM's taint through.",
      () => this.inForce,
    );
    metrics.gauge('guard_half_spent_timestamp_seconds', "When half of the guard's Lease will have run out.", [], () =>
      this.renewTimeMs === undefined ? [] : [[{}, (this.renewTimeMs + durationMs / 2) / 1000]],
    );
  }

  run(signal: AbortSignal): Promise<void> {
    const { log, clock } = this.core;
    return repeat(
      "keep the guard's Lease",
      () => roundMs,
      () => this.round(signal),
      log,
      signal,
      clock,
    );
  }

  private async round(signal: AbortSignal): Promise<void> {
    const { kube, clock, view, roster, signals, log } = this.core;
    const clockMs = clock.monotonicMs();
    const everyMs = Math.min(this.durationMs / renewalsPerDuration, slowestRenewalMs);
    const moment = view.moment();
    const working =
      this.core.isActive() && signals.isReachable() && !!moment && !!hearingAt(moment.pulse, moment.nowMs);
    const watching = roster.isFresh() && this.bridge.isAble();
    // When the API server returns, OCM's controllers taint at once, before rollcall's own watches are back.
    const renews = working && (this.outage || (watching && clockMs - this.renewedAtMs >= everyMs));
    const asksAfterMs = working ? (watching ? Infinity : 1_000) : everyMs;
    if (!renews && clockMs - this.readAtMs < asksAfterMs) return;

    this.readAtMs = clockMs;
    const lease = await kube.get(guardRefs.lease, { signal, timeoutMs: 2_000 }).catch((error: unknown) => {
      this.outage = true;
      throw error;
    });
    this.renewTimeMs = renewTimeOf(lease);
    if (renews) {
      // A renewal that is refused is tried again in a second.
      this.renewedAtMs = clockMs - everyMs + Math.min(everyMs, 1_000);
      this.renewTimeMs = renewTimeOf(await this.renew(lease, signal));
      this.renewedAtMs = clockMs;
      this.outage = false;
    }
    const inForce = await this.isInForce(renews, signal);
    if (this.inForce && !inForce)
      log.error('the guard is not in force, so OCM drops clusters by itself; run rollcall doctor');
    this.inForce = inForce;
  }

  /** Only a Lease that has just been renewed must hold, so only the replica that renewed it tries the guard. */
  private async isInForce(renewed: boolean, signal: AbortSignal): Promise<boolean> {
    const { kube, view } = this.core;
    const parts = await Promise.all([guardRefs.policy, guardRefs.binding].map((ref) => kube.get(ref, { signal })));
    if (parts.includes(undefined)) return false;
    if (!renewed) return true;
    const sample = [...view.members.values()].find(
      ({ cluster, standing }) => !cluster.deleting && standing?.verdict === 'ready',
    );
    return !sample || guardHolds(kube, sample.cluster.name, signal);
  }

  private renew(found: KubeObject | undefined, signal: AbortSignal): Promise<KubeObject> {
    const { kube, clock } = this.core;
    const { name, namespace } = guardRefs.lease;
    const spec = {
      holderIdentity: 'rollcall',
      leaseDurationSeconds: Math.ceil(this.durationMs / 1000),
      renewTime: microTime(clock.wallMs()),
    };
    const options = { signal, fieldManager: 'rollcall' };
    return found
      ? kube.patch(guardRefs.lease, { spec }, options)
      : kube.create(leaseResource, { metadata: { name, namespace }, spec }, options);
  }
}
