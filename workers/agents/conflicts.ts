import { type Beat, checkIdentity, reasons } from '../../domain/liveness/beat.js';
import type { Member } from '../../domain/relay/member.js';
import type { Core } from '../features/parts.js';

const reportEveryMs = 10 * 60_000;

/** While the rightful cluster beats too, a clash never lasts long enough for a verdict, so it is reported from here. */
export function reportConflicts({ view, events, isActive, clock, metrics }: Core): void {
  const reportedAtMs = new WeakMap<Member, number>();
  const seen = new WeakSet<Beat>();
  view.on('beat', (member) => {
    const beat = member.sources.nats;
    // A Lease renewal is a beat too, and leaves the last one over NATS as it was.
    if (!beat || seen.has(beat)) return;
    const checked = checkIdentity(beat, member.standing?.clusterId);
    if (checked === beat) return;
    seen.add(beat);
    metrics.refusedBeats.inc({ reason: 'identity_conflict' });
    if (!isActive() || clock.monotonicMs() - (reportedAtMs.get(member) ?? -Infinity) < reportEveryMs) return;

    reportedAtMs.set(member, clock.monotonicMs());
    const message = `${checked.message} If the new one is right, run: rollcall rebind ${member.cluster.name}`;
    events.warn(member.cluster, { reason: reasons.conflict, message }).catch(() => {
      reportedAtMs.set(member, clock.monotonicMs() - reportEveryMs + 10_000);
    });
  });
}
