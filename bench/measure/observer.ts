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
  readonly everReady = new Set<string>();
  readonly evicted = new Set<string>();
  /** Their eviction is due, and the brake stops it. */
  readonly braked = new Set<string>();
  /** Changes to Unknown of something that was alive. */
  wrongVerdicts = 0;
  private readonly seen = new Map<string, { status?: Status; sinceMs: number }>();
  private readonly watch;

  private constructor(kube: Kube, resource: Resource) {
    this.watch = watchResource(kube, {
      resource,
      log: createLogger({ level: 'error', format: 'json' }),
      onUpsert: (object) => this.take(object),
      onDelete: ({ name }) => this.seen.delete(name),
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

  names(): string[] {
    return [...this.seen.keys()];
  }

  has(name: string): boolean {
    return this.seen.has(name);
  }

  /** When it was seen to take this status. Undefined if it has another. */
  since(name: string, status: Status): number | undefined {
    const seen = this.seen.get(name);
    return seen?.status === status ? seen.sinceMs : undefined;
  }

  count(names: string[], status: Status): number {
    return names.reduce((count, name) => count + Number(this.seen.get(name)?.status === status), 0);
  }

  async stop(): Promise<void> {
    await this.watch.stop();
  }

  private take({ metadata: { name, labels, annotations }, status: content }: KubeObject): void {
    const { conditions } = (content ?? {}) as { conditions?: { type: string; status: Status }[] };
    const status = conditions?.find(({ type }) => type === 'Ready')?.status;
    const before = this.seen.get(name);
    if (labels?.[keys.state] === 'evicted') this.evicted.add(name);
    if (annotations?.[keys.evictionWaiting]?.startsWith('Braked')) this.braked.add(name);
    if (before && before.status === status) return;
    if (before && status === 'Unknown' && !this.dead.has(name)) this.wrongVerdicts += 1;
    if (status === 'True') this.everReady.add(name);
    this.seen.set(name, { status, sinceMs: Date.now() });
  }
}
