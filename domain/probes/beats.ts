import { z } from 'zod';
import { type Beat, isLater, reasons, type Report } from '../liveness/beat.js';
import type { Timings } from '../liveness/policy.js';
import type { Reply } from '../liveness/standing.js';
import { parseWith } from '../protocol/wire.js';

/** What came of asking an API server. Nothing in it was written by the server. */
export interface Outcome extends Omit<Reply, 'id'> {
  /**
   * Why `says` is `none`. The certificate of one end was not trusted; the status was not that of a `/livez`; the name
   * leads only to forbidden addresses, or does not exist; the resolver did not say; the hub has no route; or the server did not answer.
   */
  failure?: 'trust' | 'status' | 'address' | 'name' | 'resolver' | 'route' | 'server';
}

/** A probe's beat. `answered` is the address, if the cluster's own server answered there. */
export type ProbeReport = Pick<Report, 'healthy' | 'reason' | 'message'> & { answered?: string };

export const doubt = (message: string): ProbeReport => ({ healthy: false, reason: reasons.cannotCheck, message });

/** The beat that an outcome makes. Undefined when nothing answered. */
export function reportOf(
  { says, detail, failure }: Outcome,
  url: string,
  withCredentials: boolean,
): ProbeReport | undefined {
  const answered = url;
  switch (says) {
    case 'alive':
      return { healthy: true, answered };
    case 'refused':
      // A server with anonymous access off says no more than that to a stranger, and has proved who it is.
      if (!withCredentials) return { healthy: true, answered };
      return { ...doubt(`${url} answered ${detail} to the cluster's credentials.`), answered };
    case 'ill':
      return { healthy: false, reason: reasons.apiServerUnhealthy, message: `${url} answered ${detail}.`, answered };
    case 'unasked':
      return doubt(`The hub cannot ask ${url}: ${detail}.`);
    case 'none':
      if (failure === 'status') return doubt(`${url} answered ${detail}, which no API server's /livez does.`);
      if (failure === 'address') return doubt(`The name in ${url} leads to no address that the hub may ask.`);
      return failure === 'trust' ? doubt(`A certificate was not trusted at ${url}: ${detail}.`) : undefined;
  }
}

const answeredSchema = z.object({ answered: z.string() });

/**
 * Whether the cluster was last heard in some other way than at this address. Silence there is then doubt, so that a
 * mistyped URL evicts nothing. `lastProbe` is the body of its last probe's beat.
 */
export const isUnprovenAddress = (url: string, lastProbe: Uint8Array | undefined, hadAgent: boolean): boolean =>
  lastProbe ? parseWith(answeredSchema, lastProbe)?.answered !== url : hadAgent;

/** One beat for a cluster's agent and its probes. An agent that is on time knows more, and so speaks for both. */
export function agentOrProbe({ nats, probe }: { nats?: Beat; probe?: Beat }, policy: Timings): Beat | undefined {
  if (!nats || !probe) return nats ?? probe;
  if (!isLater(probe, nats)) return nats;
  const { epoch, seq, atMs } = probe;
  return atMs - nats.atMs < 1.5 * policy.heartbeatIntervalMs ? { ...nats, epoch, seq, atMs } : probe;
}
