import type { NatsConnection } from 'nats';
import { Beater } from '../../agent/beater.js';
import { createLogger } from '../../clients/log.js';
import { connectNats } from '../../clients/nats.js';
import { sleep, waitFor } from '../../clients/waiting.js';
import { inboxPrefix, prefixes } from '../../domain/protocol/names.js';
import type { Spell, Truth } from './checker.js';

const log = createLogger({ level: 'silent', format: 'json' });

/** The agent's real sender on a connection of its own, with a record of what it really did. */
export class ChaosAgent {
  readonly truth: Truth = { spells: [], foreignTaints: [] };
  private healthy = true;
  private lastConfirmedMs = 0;
  /** A spell that ends with the next healthy beat to be confirmed. */
  private ending?: Spell;
  private life = new AbortController();

  constructor(
    readonly name: string,
    private readonly natsUrl: string,
    private readonly intervalMs: number,
  ) {}

  async start(): Promise<void> {
    const { name: cluster, natsUrl, intervalMs } = this;
    const { signal } = (this.life = new AbortController());
    const nats = await waitFor(
      'NATS',
      () => connectNats({ natsUrl }, log, { inboxPrefix: inboxPrefix(cluster) }),
      log,
      signal,
    );
    signal.addEventListener('abort', () => void nats.close());
    this.recordBeats(nats);
    const report = (): { clusterId: string; healthy: boolean } => ({ clusterId: cluster, healthy: this.healthy });
    void new Beater(nats, { cluster, intervalMs, report }, log, signal).run();
  }

  stop(): void {
    this.life.abort();
  }

  /** Resolves when the mishap is over, or at once for one that lasts. */
  async suffer(kind: Spell['kind'], forMs: number | undefined): Promise<void> {
    const spell: Spell = { kind, fromMs: this.lastConfirmedMs };
    this.truth.spells.push(spell);
    if (kind === 'dead') this.stop();
    else this.healthy = false;
    if (forMs === undefined) return;

    await sleep(forMs);
    this.healthy = true;
    this.ending = spell;
    if (kind === 'dead') await this.start();
  }

  private recordBeats(nats: NatsConnection): void {
    const request = nats.request.bind(nats);
    nats.request = async (subject, ...rest) => {
      const { healthy, ending } = this;
      const sentAtMs = Date.now();
      const reply = await request(subject, ...rest);
      if (subject.startsWith(prefixes.beat) && healthy && !reply.string().includes('"error"')) {
        this.lastConfirmedMs = sentAtMs;
        if (ending) ending.untilMs ??= Date.now();
      }
      return reply;
    };
  }
}
