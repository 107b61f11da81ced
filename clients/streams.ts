import { DiscardPolicy, type JetStreamManager, type StreamConfig, type StreamInfo } from 'nats';
import { hasApiCode } from './nats-errors.js';
import { Misconfigured } from './waiting.js';

/** Makes streams within what the cluster and the account allow. */

export type Replicas = number | 'auto';
export const safeReplicas = 3;

interface Allowance {
  streams: number;
  storage: number;
  limits: {
    max_streams: number;
    max_storage: number;
    max_bytes_required?: boolean | number;
    storage_max_stream_bytes?: number;
  };
  reserved_storage?: number;
}

/** What a stream takes in an account that demands a size. 10,000 clusters' beats need about 3 MiB. */
const demandedBytes = 256 * 1024 * 1024;

/**
 * The numbers of copies that are worth asking for, best first, with the account's limits for each. What a node says of
 * its peers is no guide, since many advertise none: only the attempt shows that three cannot be had.
 */
export async function allowances(manager: JetStreamManager, replicas: Replicas): Promise<[number, Allowance][]> {
  const account = await manager.getAccountInfo();
  const tiers = account.tiers as Record<string, Allowance | undefined> | undefined;
  if (!tiers || Object.keys(tiers).length === 0)
    return (replicas === 'auto' ? [safeReplicas, 1] : [replicas]).map((n) => [n, account]);
  return (replicas === 'auto' ? [safeReplicas, 5, 1, 4, 2] : [replicas]).flatMap((n) => {
    const tier = tiers[`R${n}`];
    return tier ? [[n, tier] satisfies [number, Allowance]] : [];
  });
}

/** The bytes to reserve, or -1 for no limit. No stream takes over a quarter of the account. */
function sizeWithin(allowance: Allowance, copies: number, wantedBytes: number): number {
  const { max_storage: total, max_bytes_required: demanded, storage_max_stream_bytes: largest = -1 } = allowance.limits;
  if (wantedBytes <= 0 && !demanded) return -1;
  const free = total - Math.max(allowance.storage, allowance.reserved_storage ?? 0);
  const share = total < 0 ? Infinity : Math.min(total / 4, free) / copies;
  const bytes = Math.min(wantedBytes > 0 ? wantedBytes : demandedBytes, largest > 0 ? largest : Infinity, share);
  return Math.max(1, Math.floor(bytes));
}

/** `max_bytes` is a wish. A stream without it refuses new messages, and drops no old one, if it must be given a size. */
export async function addStream(
  manager: JetStreamManager,
  config: Partial<StreamConfig> & { name: string },
  replicas: Replicas,
): Promise<StreamInfo> {
  const { name, max_bytes: wantedBytes = -1 } = config;
  let cause: unknown = new Error(`the account has no tier for streamReplicas ${replicas}`);
  for (const [copies, allowance] of await allowances(manager, replicas)) {
    const size = sizeWithin(allowance, copies, wantedBytes);
    const discard = wantedBytes <= 0 && size > 0 ? DiscardPolicy.New : config.discard;
    try {
      return await manager.streams.add({ ...config, num_replicas: copies, max_bytes: size, discard });
    } catch (error) {
      if (hasApiCode(error, 'subjectsTaken')) {
        const remedy = 'Take rollcall.v1 out of that stream, or give rollcall an account of its own.';
        throw new Misconfigured(`Another stream takes the subjects of ${name}. ${remedy}`);
      }
      if (!hasApiCode(error, 'notClustered', 'noPeers', 'insufficientResources', 'noStorage', 'tooManyStreams'))
        throw error;
      cause = error;
    }
  }
  // Peers may be starting.
  if (hasApiCode(cause, 'noPeers', 'insufficientResources')) throw cause;
  const remedy = "Raise the account's JetStream limits, or correct streamReplicas.";
  throw new Misconfigured(`NATS will not make the stream ${name}: ${(cause as Error).message}. ${remedy}`);
}
