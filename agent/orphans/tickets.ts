import { randomUUID } from 'node:crypto';
import { orphanLimits } from '../../domain/orphans/names.js';

/**
 * The hub takes a ticket before it checks that a work is gone, and shows it with the delete command. So a command
 * that lay in a stalled link while the work came back is refused, by this process's own monotonic clock alone.
 */
export class Tickets {
  private readonly issuer = randomUUID();

  issue(): string {
    return `${this.issuer}_${Math.floor(performance.now())}`;
  }

  isOwn(ticket: string): boolean {
    return ticket.startsWith(`${this.issuer}_`);
  }

  /** Zero for one that has expired, or that another process issued. */
  leftMs(ticket: string): number {
    const ageMs = performance.now() - Number(ticket.split('_')[1]);
    return this.isOwn(ticket) && ageMs >= 0 ? Math.max(0, Math.floor(orphanLimits.ticketLifeMs - ageMs)) : 0;
  }
}
