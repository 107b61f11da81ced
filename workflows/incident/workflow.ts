import { continueAsNew, proxyActivities, setCurrentDetails } from '@temporalio/workflow';
import type { IncidentActivities } from '../../activities/incident.js';
import type { IncidentNotice, IncidentState } from '../../domain/protocol/incident.js';
import { deliver } from '../deliveries.js';
import { temporalHost } from '../host.js';

const activities = proxyActivities<IncidentActivities>({
  startToCloseTimeout: '5s',
  retry: { initialInterval: '1s', maximumInterval: '30s' },
  summary: 'see who is still in the incident',
});

const fallbackMs = 30 * 60_000;

/** One page for one outage. It decides nothing: the restraint is in the pulse and in each member's standing. */
export async function incident(carried: IncidentState): Promise<void> {
  const host = temporalHost();
  const { opened } = carried;
  let changed = false;
  host.onSignal('changed', () => void (changed = true));
  const telling = carried.told ? Promise.resolve() : tell(opened);
  // Only cancellation rejects it, and the loop reports that.
  telling.catch(() => undefined);

  do {
    changed = false;
    const { details, closed } = await activities.readIncident(opened);
    setCurrentDetails(details);
    if (closed) return telling.then(() => tell(closed));
    await host.wait(() => changed, fallbackMs, 'wait for recovery or approval');
  } while (!host.runIsOver());
  await telling;
  await continueAsNew<typeof incident>({ ...carried, told: true });
}

async function tell(notice: IncidentNotice): Promise<void> {
  const told = (['event', 'webhook'] as const).map((sink) => deliver(sink, notice));
  await Promise.all(told);
}
