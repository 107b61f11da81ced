import type { Counter } from 'prom-client';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import { describeError } from '../../clients/waiting.js';
import { type Cluster, formatDelay, type Policy } from '../../domain/liveness/policy.js';
import type { WorkRecord } from '../../domain/orphans/records.js';
import { limits } from '../../domain/protocol/limits.js';
import { waits } from '../../domain/text/orphan-waits.js';
import { cleanText } from '../../domain/text/text.js';
import type { Events } from '../events.js';

const stories = {
  OrphansFound: ({ orphanEvictionDelayMs }: Policy) =>
    `Orphaned, with a delay of ${formatDelay(orphanEvictionDelayMs)}`,
  OrphansReturned: () => 'Unmarked and kept, since the work is on the hub',
  OrphansDeleted: () => 'Deleted as orphans',
  WouldDeleteOrphans: ({ mode }: Policy) => `Would be deleted, but the mode is ${mode}`,
  OrphansBraked: () => `Due but kept, since ${waits.Braked}`,
  RecordsWithoutAgentId: () => 'Kept, since they have no agent id',
};

const namesTold = 5;

/** Tells what happens to a cluster's records: in the log, in metrics and as Events. */
export class OrphanEvents {
  private readonly deleted: Counter;
  private readonly failures: Counter;

  constructor(
    private readonly events: Events,
    metrics: Metrics,
    private readonly log: Logger,
  ) {
    this.deleted = metrics.counter('orphans_deleted_total', 'Orphans that this replica had deleted.');
    this.failures = metrics.counter('orphan_failures_total', 'Looks at orphans that failed, wholly or in part.');
  }

  /** An Event that cannot be posted is only logged: it must not undo or repeat what it tells of. */
  async tell(cluster: Cluster, reason: keyof typeof stories, records: WorkRecord[], atMs: number): Promise<void> {
    if (records.length === 0) return;
    if (reason === 'OrphansDeleted') this.deleted.inc(records.length);
    const works = records.slice(0, namesTold).map(({ work }) => work);
    const rest = records.length > namesTold ? ` and ${records.length - namesTold} more` : '';
    const message = `${stories[reason](cluster.policy)}: the AppliedManifestWorks of ${works.join(', ')}${rest}.`;
    this.log.info({ cluster: cluster.name, reason, count: records.length, detail: message }, 'orphans');
    const type = reason === 'OrphansReturned' ? 'Normal' : 'Warning';
    const id = `${cluster.uid} ${reason} ${atMs}`;
    await this.events
      .post(cluster, { id, type, action: 'EvictOrphans', reason, message, atMs })
      .catch((error: unknown) => this.log.warn({ cluster: cluster.name, why: describeError(error) }, 'lost an Event'));
  }

  /** Gives the failure as text that is fit to store and show. */
  failed(cluster: string, error: unknown): string {
    const why = cleanText(describeError(error), limits.messageBytes);
    this.failures.inc();
    this.log.warn({ cluster, why }, 'a look at orphans failed, and will be repeated');
    return why;
  }
}
