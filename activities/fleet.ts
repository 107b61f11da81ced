import { type Budget, type Claim, type Granted, type Tick, tick } from '../domain/eviction/permits.js';
import type { Moment } from '../domain/relay/member.js';

export interface FleetActivities {
  choosePermits(granted: Granted): Promise<Tick>;
}

export interface Governed {
  /** Undefined while this replica is behind the store. */
  moment(): Moment | undefined;
  claims(moment: Moment): Claim[];
  otherWaits(moment: Moment): string | undefined;
  budget(granted: Granted, moment: Moment): Budget;
  evictionsPerMinute: number;
  /** Starts this workflow if it has been lost. It never throws. */
  revive(workflowId: string): Promise<void>;
}

export function fleetActivities(fleet: Governed): FleetActivities {
  return {
    async choosePermits(granted) {
      const moment = fleet.moment();
      if (!moment) throw new Error('this replica is behind the beat store');
      const chosen = tick(
        fleet.claims(moment),
        granted,
        fleet.evictionsPerMinute,
        moment.nowMs,
        fleet.budget(granted, moment),
      );
      // An object that waits only for a permit lags behind nothing, so the relay cannot tell that its workflow is gone.
      await Promise.all(chosen.grants.map(({ workflowId }) => fleet.revive(workflowId)));
      return { ...chosen, otherWaits: fleet.otherWaits(moment) };
    },
  };
}
