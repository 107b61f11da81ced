import { createInbox, type NatsConnection, type Subscription } from 'nats';
import type { BeaterOptions } from '../../agent/beater.js';
import { type Ask, type Assignment, parseAssignment, shouldBeat } from '../../domain/protocol/assignment.js';
import { backoffMs } from '../../domain/protocol/backoff.js';
import { prefixes } from '../../domain/protocol/names.js';

/**
 * The Beater's messages at a fraction of its cost, for fleets whose Beaters would take too much of the machine. All
 * senders share one timer, and a beat makes no promise. A test holds their messages to the Beater's.
 */

/** Agents ask for their assignment again this often. */
export const askPeriodMs = 10 * 60_000;
const tickMs = 5;
const jittered = (ms: number): number => ms * (1 + Math.random() / 4);

const dueAtTick = new Map<number, (() => void)[]>();
let tick = 0;
let bodyEnd = '';

function after(ms: number, work: () => void): void {
  const at = tick + Math.max(1, Math.round(ms / tickMs));
  if (!dueAtTick.get(at)?.push(work)) dueAtTick.set(at, [work]);
}

let ticking: NodeJS.Timeout | undefined;
function advance(): void {
  bodyEnd = `,"sentAt":"${new Date().toISOString()}"}`;
  for (const nowTick = performance.now() / tickMs; tick < nowTick;) {
    for (const work of dueAtTick.get(++tick) ?? []) work();
    dueAtTick.delete(tick);
  }
}

/** Each connection's acks, by the subjects that they come to. */
const inboxes = new Map<NatsConnection, { prefix: string; senders: Sender[] }>();

function replySubjectFor(nats: NatsConnection, sender: Sender): string {
  const inbox = inboxes.get(nats) ?? { prefix: `${createInbox()}.`, senders: [] };
  if (!inboxes.has(nats)) {
    inboxes.set(nats, inbox);
    nats.subscribe(`${inbox.prefix}*`, {
      callback: (_, ack) => inbox.senders[Number(ack.subject.slice(inbox.prefix.length))]?.confirm(ack.string()),
    });
  }
  return inbox.prefix + (inbox.senders.push(sender) - 1);
}

export class Sender {
  assignment?: Assignment;
  /** Why the last beat was not stored. */
  problem?: string = 'no beat has been sent yet';
  private readonly subject: string;
  private readonly bodyStart: string;
  private readonly publishing: { reply: string };
  private told?: Subscription;
  private acked = false;
  private asks = 0;

  constructor(
    private readonly nats: NatsConnection,
    private readonly options: BeaterOptions,
  ) {
    this.subject = prefixes.beat + options.cluster;
    this.bodyStart = JSON.stringify(options.report()).slice(0, -1);
    this.publishing = { reply: replySubjectFor(nats, this) };
  }

  run(): void {
    if (!ticking) tick = Math.floor(performance.now() / tickMs);
    ticking ??= setInterval(advance, tickMs);
    this.told = this.nats.subscribe(prefixes.assignment + this.options.cluster, {
      callback: (_, { data }) => {
        const notice = parseAssignment(data);
        if (notice?.status === 'accepted' && this.assignment?.status === 'accepted') this.assignment = notice;
        else this.askNow();
      },
    });
    after(0, this.beat);
    this.askNow();
  }

  stop(): void {
    this.told?.unsubscribe();
    this.told = undefined;
  }

  confirm(ack: string): void {
    this.acked = ack.includes('"seq"') && !ack.includes('"error"');
    if (this.acked) this.problem = undefined;
  }

  askNow(unanswered = 0): void {
    if (!this.told) return;
    const { cluster } = this.options;
    const turn = ++this.asks;
    const ask: Ask = { clusterId: this.options.report().clusterId, stopped: !this.beating };
    const take = (assignment?: Assignment): void => {
      this.assignment = assignment ?? this.assignment;
      const soonMs = Math.min(this.intervalMs, 10_000);
      const settledMs = assignment?.status === 'accepted' ? askPeriodMs : soonMs;
      const misses = assignment ? 0 : unanswered + 1;
      after(jittered(assignment ? settledMs : backoffMs(misses, 500, soonMs)), () => {
        if (turn === this.asks) this.askNow(misses);
      });
    };
    this.nats.request(prefixes.ask + cluster, JSON.stringify(ask), { timeout: 6_000 }).then(
      ({ data }) => take(parseAssignment(data)),
      () => take(),
    );
  }

  private get intervalMs(): number {
    return this.assignment?.intervalMs ?? this.options.intervalMs;
  }

  private get beating(): boolean {
    return this.assignment === undefined || shouldBeat(this.assignment);
  }

  private readonly beat = (): void => {
    if (!this.told) return;
    if (!this.beating) return after(jittered(this.intervalMs), this.beat);
    this.acked = false;
    this.nats.publish(this.subject, this.bodyStart + bodyEnd, this.publishing);
    after(this.intervalMs / 2, this.check);
  };

  /** A beat that has no ack after half an interval is sent again. */
  private readonly check = (): void => {
    if (this.acked) return after(jittered(this.intervalMs) - this.intervalMs / 2, this.beat);
    this.problem = 'the beat was not confirmed';
    this.beat();
  };
}
