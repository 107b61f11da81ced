import type { Resource } from '../../clients/kubernetes/objects.js';

const api = { group: 'core.gardener.cloud', version: 'v1beta1', aggregated: true } as const;
export const seeds: Resource = { ...api, plural: 'seeds', kind: 'Seed' };
export const shoots: Resource = { ...api, plural: 'shoots', kind: 'Shoot' };

export const readyCondition = 'GardenletReady';
export const unknownReason = 'StatusUnknown';
export const leaseNamespace = 'gardener-system-seed-lease';
