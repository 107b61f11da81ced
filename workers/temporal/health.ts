import type { Client } from '@temporalio/client';
import type { Logger } from '../../clients/log.js';
import { ensureSearchAttributes, within } from '../../clients/temporal.js';
import { repeat } from '../../clients/waiting.js';

/** Whether this replica can reach Temporal. A namespace made anew, as after the loss of its database, is set up again. */
export class TemporalHealth {
  reachable = true;
  private namespaceId?: string | null;

  constructor(private readonly client: Client) {}

  run(log: Logger, signal: AbortSignal): Promise<void> {
    return repeat(
      'reach Temporal',
      () => (this.reachable ? 2_000 : 500),
      () => this.check(),
      log,
      signal,
    );
  }

  async check(): Promise<void> {
    const { client } = this;
    const { namespace } = client.options;
    try {
      const { namespaceInfo } = await within(client, 3_000, () =>
        client.workflowService.describeNamespace({ namespace }),
      );
      if (namespaceInfo?.id !== this.namespaceId) await ensureSearchAttributes(client);
      this.namespaceId = namespaceInfo?.id;
      this.reachable = true;
    } catch (error) {
      this.reachable = false;
      throw error;
    }
  }
}
