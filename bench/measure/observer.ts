import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject, Resource } from '../../clients/kubernetes/objects.js';
import { watchResource } from '../../clients/kubernetes/watch.js';
import { createLogger } from '../../clients/log.js';
import { keys } from '../../domain/protocol/names.js';
import { until } from '../progress.js';

type Status = 'True' | 'False' | 'Unknown';

/** Watches the condition Ready of Clusters or of Nodes, as any client of the API server sees it. */
export class Observer {
  /** The benchmark has stopped these, so Unknown is the right verdict. */
  readonly dead = new Set<string>();
  /** How many have each status now. */
  readonly counts: Record<Status, number> = { True: 0, False: 0, Unknown: 0 };
  readonly evicted = new Set<string>();
  /** Changes to Unknown of something that was alive. */
  wrongVerdicts = 0;
  private readonly seen = new Map<string, { status?: Status; sinceMs: number }>();
  private readonly watch;

  private constructor(kube: Kube, resource: Resource) {
    this.watch = watchResource(kube, {
      resource,
      log: createLogger({ level: 'error', format: 'json' }),
      onUpsert: (object) => this.take(object),
      onDelete: ({ name }) => this.forget(name),
    });
  }

  static async start(kube: Kube, resource: Resource): Promise<Observer> {
    const observer = new Observer(kube, resource);
    let synced = false;
    void observer.watch.synced.then(() => (synced = true));
    const listing = (): string => `listing ${resource.plural}`;
    if (await until(() => synced, 120_000, listing)) return observer;
    await observer.stop();
    throw new Error(`Cannot list ${resource.plural}`, { cause: observer.watch.lastError() });
  }

  has(name: string): boolean {
    return this.seen.has(name);
  }

  /** When it was seen to take this status. Undefined if it has another. */
  since(name: string, status: Status): number | undefined {
    const seen = this.seen.get(name);
    return seen?.status === status ? seen.sinceMs : undefined;
  }

  async stop(): Promise<void> {
    await this.watch.stop();
  }

  private forget(name: string): void {
    const status = this.seen.get(name)?.status;
    if (status) this.counts[status] -= 1;
    this.seen.delete(name);
  }

  private take({ metadata: { name, labels }, status: content }: KubeObject): void {
    const { conditions } = (content ?? {}) as { conditions?: { type: string; status: Status }[] };
    const status = conditions?.find(({ type }) => type === 'Ready')?.status;
    const before = this.seen.get(name);
    if (labels?.[keys.state] === 'evicted') this.evicted.add(name);
    if (before && before.status === status) return;
    if (before && status === 'Unknown' && !this.dead.has(name)) this.wrongVerdicts += 1;
    this.forget(name);
    if (status) this.counts[status] += 1;
    this.seen.set(name, { status, sinceMs: Date.now() });
  }
}
