import { z } from 'zod';
import type { KubeObject, Resource } from './objects.js';

export const leaseResource: Resource = { group: 'coordination.k8s.io', version: 'v1', plural: 'leases', kind: 'Lease' };

const specSchema = z
  .object({
    renewTime: z.string().optional().catch(undefined),
    leaseDurationSeconds: z.number().positive().optional().catch(undefined),
  })
  .catch({});

/** `renewTime` stays text: it is by its writer's clock, so all that it can tell is whether it has changed. */
export const leaseSpec = (lease: KubeObject): z.infer<typeof specSchema> => specSchema.parse(lease.spec);
