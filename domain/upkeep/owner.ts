import { z } from 'zod';
import { parseWith } from '../protocol/wire.js';

/** One installation for each stream and Temporal namespace. Both keep a record of their owner. */

/** Ids, and not addresses: replicas may reach one server in different ways, and one address may get a new server. */
const installationSchema = z.object({
  platform: z.string().max(64),
  /** The UID of kube-system. Absent where the hub may not read it, and then it differs from none. */
  cluster: z.string().max(64).optional(),
  /** When the stream was created. */
  stream: z.number().min(0).max(1e14),
  namespace: z.string().max(64),
});

const ownerSchema = installationSchema.extend({
  /** Rises with each new owner, which tells a take-over from the restore of an old record. */
  generation: z.number().int().min(0),
  /** For people: the host that wrote the record, and the addresses that it used. */
  description: z.string().max(1024),
});

export type Installation = z.infer<typeof installationSchema>;
export type Owner = z.infer<typeof ownerSchema>;

export const parseOwner = (input: unknown): Owner | undefined => parseWith(ownerSchema, input);

export const ownerQuietMs = 10_000;

const parts = {
  platform: 'platform',
  cluster: 'Kubernetes cluster',
  stream: 'NATS stream',
  namespace: 'Temporal namespace',
} as const;

/** In words. What either leaves out is no difference. */
export const differences = (owner: Partial<Installation>, own: Partial<Installation>): string[] =>
  (Object.keys(parts) as (keyof Installation)[])
    .filter((part) => owner[part] !== undefined && own[part] !== undefined && owner[part] !== own[part])
    .map((part) => parts[part]);

/** What a hub that starts does about a record. One server that differs is a restore or a wipe, if its owner is gone. */
export function admission(owner: Owner | undefined, own: Installation): 'admit' | 'onceQuiet' | 'refuse' {
  const differing = owner ? differences(owner, own) : [];
  if (differing.length === 0) return 'admit';
  return differing.length === 1 && owner?.platform === own.platform ? 'onceQuiet' : 'refuse';
}

/** What a running hub does about a record. `generation` is that of the last one that was its own. */
export function upkeep(owner: Owner | undefined, own: Installation, generation: number): 'keep' | 'write' | 'yield' {
  if (!owner) return 'write';
  if (differences(owner, own).length > 0) return owner.generation > generation ? 'yield' : 'write';
  return owner.cluster === undefined && own.cluster !== undefined ? 'write' : 'keep';
}
