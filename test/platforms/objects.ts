import { readingFrom } from '../../cli/settings/reading.js';
import type { Standing } from '../../domain/liveness/standing.js';
import type { PlatformName } from '../../platforms/platform.js';

/** How a hub with these settings, in milliseconds, reads its objects. */
export const readingOn = (platform: PlatformName, given: object = {}) =>
  readingFrom({
    platform,
    maxHold: 3_600_000,
    brakeGroupLabel: 'region',
    mirrorLeases: false,
    manageLifecycle: false,
    ...given,
  } as any);

/** An object that every platform's adapter can read, and watches. */
export const objectWith = (spec: object = {}, annotations: Record<string, string> = {}): any => ({
  metadata: { name: 'one', uid: 'uid-1', resourceVersion: '1', annotations },
  spec: { syncMode: 'Pull', ...spec },
  status: { conditions: [{ type: 'HubAcceptedManagedCluster', status: 'True' }] },
});

export const standingWith = (fields: Partial<Standing>): Standing => ({
  version: 1,
  uid: 'uid-1',
  revision: 1,
  terms: '',
  verdict: 'ready',
  reason: 'Why',
  message: 'Because.',
  sinceMs: 1_000_000,
  heard: true,
  gracePeriodMs: 40_000,
  ...fields,
});
