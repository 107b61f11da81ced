import { ErrorCode, type NatsConnection } from 'nats';
import type { Logger } from '../clients/log.js';
import { hasNatsCode } from '../clients/nats-errors.js';
import { Mover } from '../clients/nats-mover.js';
import { onReconnect } from '../clients/nats.js';
import { describeError } from '../clients/waiting.js';
import { type Ask, type Assignment, parseAssignment, shouldBeat } from '../domain/protocol/assignment.js';
import { backoffMs } from '../domain/protocol/backoff.js';
import { prefixes } from '../domain/protocol/names.js';
import { Alarm } from './alarm.js';

export interface BeaterOptions {
  cluster: string;
  /** Until the hub has said otherwise. */
  intervalMs: number;
  /** The fields of the next beat. */
  report(): { clusterId?: string };
}

const maxJitter = 0.25;
const askAgainMs = 10 * 60_000;

/** Acks and answers show that the link lives. Frequent pings would only add to what a fleet costs NATS. */
export const agentPingIntervalMs = 3_600_000;

const statusMessages: Record<Assignment['status'], string> = {
  accepted: 'the hub has accepted this cluster: beating',
  'not-accepted': 'the hub has not accepted this cluster: not beating until it does',
  unknown: 'the hub has no cluster of this name: not beating until it does',
  conflict:
    'this name is bound to another cluster id; if this cluster is the right one, run rollcall rebind on the hub',
};

/** Sends one cluster's beats at the pace that the hub assigns. Only the hub's own word stops it. */
export class Beater {
  assignment?: Assignment;
  /** Why the last beat was not stored. */
  problem?: string = 'no beat has been sent yet';
  private readonly beatAlarm: Alarm;
  private readonly askAlarm: Alarm;
  private readonly mover: Mover;
  private abandonBeat?: () => void;
  private reconnections = 0;

  constructor(
    private readonly nats: NatsConnection,
    private readonly options: BeaterOptions,
    private readonly log: Logger,
    private readonly signal: AbortSignal,
  ) {
    this.beatAlarm = new Alarm(signal);
    this.askAlarm = new Alarm(signal);
    this.mover = new Mover(nats, { patienceMs: 0, longestPauseMs: () => this.intervalMs });
  }

  get intervalMs(): number {
    return this.assignment?.intervalMs ?? this.options.intervalMs;
  }

  get beating(): boolean {
    return this.assignment === undefined || shouldBeat(this.assignment);
  }

  beatNow(): void {
    this.beatAlarm.ring();
  }

  askNow(): void {
    this.askAlarm.ring();
  }

  async run(): Promise<void> {
    onReconnect(this.nats, () => {
      this.reconnections += 1;
      this.abandonBeat?.();
      this.beatNow();
      this.askNow();
    });
    const told = this.nats.subscribe(prefixes.assignment + this.options.cluster, {
      callback: (error, message) => {
        const assignment = error ? undefined : parseAssignment(message.data);
        // A notice comes from the hub's cache, so it may change the pace, but only an answer may change the status.
        if (assignment?.status === 'accepted' && this.assignment?.status === 'accepted') this.adopt(assignment);
        else this.askNow();
      },
    });
    await Promise.all([this.keepBeating(), this.keepAsking()]);
    told.unsubscribe();
  }

  private async keepBeating(): Promise<void> {
    while (!this.signal.aborted) {
      const startedAtMs = performance.now();
      if (this.beating) await this.beat();
      const pauseMs = this.problem && this.beating ? Math.min(this.intervalMs, 2_000) : this.intervalMs;
      await this.beatAlarm.sleep(pauseMs * (1 + Math.random() * maxJitter) - (performance.now() - startedAtMs));
    }
  }

  private async beat(): Promise<void> {
    const body = JSON.stringify({ ...this.options.report(), sentAt: new Date().toISOString() });
    let problem: string | undefined;
    try {
      // A beat from before a reconnection gets no ack, and its timeout must not end the new link.
      const abandoned = new Promise<void>((resolve) => (this.abandonBeat = resolve));
      const ack = await Promise.race([this.request(prefixes.beat, body), abandoned]);
      if (!ack) return;
      const { error } = ack.json<{ error?: { description?: string } }>();
      if (error) problem = `the beat store refused the beat: ${error.description}`;
    } catch (error) {
      problem = hasNatsCode(error, ErrorCode.NoResponders)
        ? 'no stream takes beats: has a hub started on this NATS account? A new account needs two reloads of the server'
        : `the beat was not confirmed: ${describeError(error)}`;
    }
    if (problem) this.mover.failed();
    else this.mover.served();
    if (problem && problem !== this.problem) this.log.warn({ why: problem }, 'beats are not getting through');
    if (!problem && this.problem) this.log.info('beats are getting through');
    this.problem = problem;
  }

  private async keepAsking(): Promise<void> {
    for (let unanswered = 0; !this.signal.aborted;) {
      const ask: Ask = { clusterId: this.options.report().clusterId, stopped: !this.beating };
      const { reconnections } = this;
      const reply = await this.request(prefixes.ask, JSON.stringify(ask), 6_000).catch(() => {
        // While it beats, acks test the link. A question lost with an earlier link says nothing of this one.
        if (!this.beating && reconnections === this.reconnections) this.mover.failed();
      });
      if (reply && !this.beating) this.mover.served();
      const assignment = reply ? parseAssignment(reply.data) : undefined;
      unanswered = assignment ? 0 : unanswered + 1;
      if (assignment) this.adopt(assignment);

      const settledMs = assignment?.status === 'accepted' ? askAgainMs : Math.min(this.intervalMs, 10_000);
      const pauseMs = assignment ? settledMs : backoffMs(unanswered, 500, Math.min(this.intervalMs, 10_000));
      await this.askAlarm.sleep(pauseMs * (1 + Math.random() * maxJitter));
    }
  }

  private adopt(assignment: Assignment): void {
    const { beating, intervalMs } = this;
    const changed = assignment.status !== this.assignment?.status;
    this.assignment = assignment;
    if (changed || this.intervalMs !== intervalMs) {
      this.log[assignment.status === 'accepted' ? 'info' : 'warn'](
        { intervalMs: this.intervalMs },
        statusMessages[assignment.status],
      );
    }
    if (this.beating && (!beating || this.intervalMs < intervalMs)) this.beatNow();
  }

  private request(prefix: string, body: string, timeout = this.ackTimeoutMs()): ReturnType<NatsConnection['request']> {
    return this.nats.request(prefix + this.options.cluster, body, { timeout });
  }

  /** What is left of half a grace period after the longest wait for a beat, within what a real link needs. */
  private ackTimeoutMs(): number {
    const graceMs = this.assignment?.gracePeriodMs ?? 4 * this.intervalMs;
    return Math.min(5_000, Math.max(graceMs / 2 - (1 + maxJitter) * this.intervalMs, graceMs / 8, 250));
  }
}
