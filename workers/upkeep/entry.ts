import type { Client } from '@temporalio/client';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import type { Store } from '../../clients/store.js';
import type { Part } from '../features/parts.js';
import type { HubSettings } from '../settings.js';
import { standBy } from './mode.js';
import { Ownership } from './ownership.js';

/** What a replica goes through before it does any work: one installation, and one mode. */
export class Entry {
  /** Why it stands by. It is ready meanwhile, so that a rolling change of mode can go on. */
  standingBy?: string;
  private ownership?: Ownership;

  constructor(
    private readonly settings: HubSettings,
    metrics: Metrics,
    private readonly log: Logger,
  ) {
    metrics.single(
      'standing_by',
      "1 on a replica that does no work, since its mode is not the hub's.",
      () => !!this.standingBy,
    );
  }

  /** Why it is not ready, until it runs. */
  problems(): string[] {
    if (!this.ownership) return ['waiting for NATS, Temporal and the API server'];
    return this.standingBy ? [] : [this.ownership.waitingFor ?? 'starting'];
  }

  /** Resolves once it may work, with the part that keeps its claim. */
  async pass(servers: { kube: Kube; store: Store; temporal: Client }, signal: AbortSignal): Promise<Part> {
    const { settings, log } = this;
    const ownership = (this.ownership = new Ownership(settings, servers, log));
    await ownership.claim(signal);
    await standBy(servers.store, settings, (why) => (this.standingBy = why), log, signal);
    const stoodBy = this.standingBy !== undefined;
    this.standingBy = undefined;
    if (stoodBy) await ownership.claim(signal);
    return { run: (stop) => ownership.keep(stop) };
  }
}
