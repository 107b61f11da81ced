import pino, { type Logger } from 'pino';
import { Beater } from '../agent/beater.js';
import { connectNats, type NatsSettings } from '../clients/nats.js';
import { describeError } from '../clients/waiting.js';
import { limits } from '../domain/protocol/limits.js';
import { inboxPrefix, isClusterName } from '../domain/protocol/names.js';

/** For programs that send their own beats. It loads nothing of Temporal or Kubernetes. */

export interface Health {
  healthy: boolean;
  /** One word in CamelCase. It becomes the condition's reason while the cluster is unhealthy. */
  reason?: string;
  message?: string;
}

export interface HeartbeatOptions extends NatsSettings {
  /** The cluster's name on the hub. */
  cluster: string;
  /** Tells this cluster from another of the same name. */
  clusterId?: string;
  /** For one of several processes that beat for a cluster, each under its own. The hub takes the best health among them. */
  replica?: string;
  /** Called for each beat. Without it every beat is healthy. If it throws, the beat is unhealthy. */
  health?: () => Health;
  /** Until the hub has assigned one. 10 seconds by default. */
  intervalMs?: number;
  /** Silent by default. */
  log?: Logger;
}

export interface Heartbeat {
  /** Why the last beat was not stored. Undefined when it was. */
  readonly problem: string | undefined;
  /** The hub's last word on this cluster. Beats pause while it is `unknown` or `not-accepted`. */
  readonly status: 'accepted' | 'not-accepted' | 'unknown' | 'conflict' | undefined;
  /** Sends a beat without waiting for the interval, as when health has changed. */
  beatNow(): void;
  stop(): Promise<void>;
}

const shortestIntervalMs = 100;

/** The hub shows less than this, and NATS would refuse a beat over its limit. */
const cut = (message: string | undefined): string | undefined =>
  typeof message === 'string' ? message.slice(0, 8 * limits.messageBytes) : message;

/** Beats at the pace that the hub assigns. It rejects if the first connection fails, and after that reconnects for ever. */
export async function startHeartbeat(options: HeartbeatOptions): Promise<Heartbeat> {
  const { cluster, clusterId, replica, health, intervalMs = 10_000, log = pino({ level: 'silent' }) } = options;
  if (typeof cluster !== 'string' || !isClusterName(cluster))
    throw new RangeError(`cluster cannot be ${JSON.stringify(cluster)}. It must be a Kubernetes name.`);
  if (!Number.isFinite(intervalMs) || intervalMs < shortestIntervalMs)
    throw new RangeError(`intervalMs cannot be ${intervalMs}. It must be at least ${shortestIntervalMs}.`);
  if (typeof options.natsUrl !== 'string' || options.natsUrl.trim() === '')
    throw new RangeError('natsUrl is not set. It must be a URL such as tls://HOST:4222.');

  function report(): Health & { clusterId?: string; replica?: string } {
    try {
      const { healthy, reason, message } = health ? health() : ({ healthy: true } as Health);
      // An async function's answer would otherwise pass for good health.
      if (typeof healthy !== 'boolean') throw new TypeError('health() must return { healthy: true or false } at once');
      return { healthy, reason, message: cut(message), clusterId, replica };
    } catch (error) {
      return { healthy: false, reason: 'HealthCheckFailed', message: cut(describeError(error)), clusterId, replica };
    }
  }

  const nats = await connectNats(options, log, { name: `rollcall ${cluster}`, inboxPrefix: inboxPrefix(cluster) });
  const stopping = new AbortController();
  const beater = new Beater(nats, { cluster, intervalMs, report }, log, stopping.signal);
  const running = beater.run();
  return {
    get problem() {
      return beater.problem;
    },
    get status() {
      return beater.assignment?.status;
    },
    beatNow: () => beater.beatNow(),
    async stop() {
      stopping.abort();
      await Promise.all([nats.close(), running]);
    },
  };
}
