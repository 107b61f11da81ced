import {
  continueAsNew,
  getExternalWorkflowHandle,
  isCancellation,
  proxyActivities,
  setCurrentDetails,
} from '@temporalio/workflow';
import type { FleetActivities } from '../../activities/fleet.js';
import type { FleetState } from '../../domain/eviction/permits.js';
import { temporalHost } from '../host.js';
import { runFleet } from './loop.js';

const activities = proxyActivities<FleetActivities>({
  startToCloseTimeout: '5s',
  retry: { initialInterval: '1s', maximumInterval: '5s' },
  summary: 'choose who gets a permit',
});

export async function fleet(carried: FleetState): Promise<void> {
  const state = await runFleet(carried, {
    ...temporalHost(),
    choosePermits: (granted) => activities.choosePermits(granted),
    // A workflow that has just gone is started again with its next permit.
    sendPermit: (workflowId, permit) =>
      getExternalWorkflowHandle(workflowId)
        .signal('permit', permit)
        .catch((error: unknown) => {
          if (isCancellation(error)) throw error;
        }),
    show: setCurrentDetails,
  });
  await continueAsNew<typeof fleet>(state);
}
