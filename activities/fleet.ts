import type { Moment } from '../domain/members.js';
import { type Claim, type Granted, type Tick, tick } from '../domain/permits.js';

export interface FleetActivities {
  choosePermits(granted: Granted): Promise<Tick>;
}

export interface Governed {
  /** Undefined while this replica is behind the store. */
  moment(): Moment | undefined;
  claims(moment: Moment): Claim[];
  evictionsPerMinute: number;
}

export function fleetActivities(fleet: Governed): FleetActivities {
  return {
    choosePermits(granted) {
      const moment = fleet.moment();
      if (!moment) return Promise.reject(new Error('this replica is behind the beat store'));
      return Promise.resolve(tick(fleet.claims(moment), granted, fleet.evictionsPerMinute, moment.nowMs));
    },
  };
}
