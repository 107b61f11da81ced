import type { Kube } from '../../../clients/kubernetes/client.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { type Watch, watchResource } from '../../../clients/kubernetes/watch.js';
import { createLogger } from '../../../clients/log.js';
import { sleep } from '../../../clients/waiting.js';
import { isSameData } from '../../../domain/text/same-data.js';
import type { Filters, KnownHub, Report } from '../../../reports/status/report.js';
import { type HubValues, withServers } from '../../connect.js';
import { withPlatformHint } from '../clusters.js';
import { readStatus } from './index.js';

const freshWithinMs = 30_000;

/** Reads the status again and again, through any outage. The objects come from one watch, and not from a list each time. */
export class StatusFollower {
  private known?: { hub: KnownHub; watch: Watch; objects: Map<string, KubeObject> };

  constructor(
    private readonly values: HubValues,
    private readonly kube: Kube,
    private readonly filters: Filters,
    hub: KnownHub,
  ) {
    this.follow(hub);
  }

  read(): Promise<Report> {
    return withServers(this.values, async (fresh) => {
      const { hub, watch, objects } = this.follow(await fresh.hub(() => undefined));
      for (const endMs = performance.now() + freshWithinMs; !watch.isFresh(); await sleep(50)) {
        const failure = watch.lastError();
        if (failure) throw withPlatformHint(failure, hub);
        if (performance.now() > endMs)
          throw new Error(`The API server at ${this.kube.server} is slow to list the clusters`);
      }
      return readStatus(fresh, this.kube, hub, Promise.resolve([...objects.values()]), this.filters);
    });
  }

  async stop(): Promise<void> {
    await this.known?.watch.stop();
  }

  /** What a pulse once said of the hub outlasts an outage of NATS. The hub may come back with other settings. */
  private follow(latest: KnownHub): NonNullable<StatusFollower['known']> {
    const hub = latest.source === 'pulse' ? latest : (this.known?.hub ?? latest);
    const { resource } = hub.reading.platform;
    if (this.known && isSameData(resource, this.known.hub.reading.platform.resource))
      return (this.known = { ...this.known, hub });
    void this.stop();
    const objects = new Map<string, KubeObject>();
    const watch = watchResource(this.kube, {
      resource,
      labelSelector: this.filters.selector,
      quickStart: true,
      log: createLogger({ level: 'silent', format: 'json' }),
      onUpsert: (object) => objects.set(object.metadata.name, object),
      onDelete: ({ name }) => objects.delete(name),
    });
    return (this.known = { hub, watch, objects });
  }
}
