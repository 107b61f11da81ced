import type { NatsConnection } from 'nats';
import { backoffMs } from '../domain/protocol/backoff.js';

const firstPauseMs = 250;

/**
 * Moves a client to another node while it gets no service, whatever the error: a node that is cut off from the others
 * still takes clients and answers their pings. Moves slow down, so that a fleet spares a NATS that is down as a whole.
 */
export class Mover {
  private moves = 0;
  private nextAtMs?: number;

  constructor(
    private readonly nats: Pick<NatsConnection, 'reconnect'>,
    private readonly pace: { patienceMs: number; longestPauseMs(): number },
  ) {}

  served(): void {
    this.moves = 0;
    this.nextAtMs = undefined;
  }

  failed(): void {
    const nowMs = performance.now();
    this.nextAtMs ??= nowMs + this.pace.patienceMs;
    if (nowMs < this.nextAtMs) return;
    this.nextAtMs = nowMs + this.pace.patienceMs + backoffMs(++this.moves, firstPauseMs, this.pace.longestPauseMs());
    this.nats.reconnect().catch(() => undefined);
  }
}
