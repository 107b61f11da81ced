import type { Selection } from '../../clients/kubernetes/client.js';
import type { KubeObject, ObjectMeta, Resource } from '../../clients/kubernetes/objects.js';
import type { Watch, WatchOptions } from '../../clients/kubernetes/watch.js';
import { noAnswer, type Process } from '../process.js';
import type { Spell } from '../time.js';
import type { Stage } from '../stage.js';

/** After this long the real watch takes a silent connection for dead. */
const stallMs = 30_000;

export const keyOf = ({ namespace = '', name }: { namespace?: string; name: string }): string => `${namespace}/${name}`;

/** It knows the selectors that the hub uses: a name, and the presence of a label. */
export const isSelected = ({ metadata }: KubeObject, { namespace, fieldSelector, labelSelector }: Selection): boolean =>
  (namespace === undefined || namespace === metadata.namespace) &&
  (fieldSelector === undefined || fieldSelector === `metadata.name=${metadata.name}`) &&
  (labelSelector === undefined || metadata.labels?.[labelSelector] !== undefined);

/** A watch as the hub sees it: a list, then changes in order, and a new list after each failure. */
export class VirtualWatch implements Watch {
  readonly synced: Promise<void>;
  private markSynced = (): void => {};
  private readonly known = new Map<string, ObjectMeta>();
  private state: 'connecting' | 'open' | 'stalled' | 'stopped' = 'connecting';
  private fresh = false;
  private version = '';
  private lastArrivalMs = 0;

  constructor(
    private readonly world: Stage,
    private readonly api: {
      watches: Set<VirtualWatch>;
      down: Spell;
      list(resource: Resource, selection: Selection): KubeObject[];
    },
    readonly process: Process,
    private readonly options: WatchOptions,
  ) {
    this.synced = new Promise((resolve) => (this.markSynced = resolve));
    this.api.watches.add(this);
    this.connect(world.latencyMs());
  }

  isFresh(): boolean {
    return this.fresh;
  }

  lastError(): Error | undefined {
    return this.fresh ? undefined : noAnswer;
  }

  resourceVersion(): string {
    return this.version;
  }

  stop(): Promise<void> {
    this.state = 'stopped';
    this.fresh = false;
    this.api.watches.delete(this);
    return Promise.resolve();
  }

  /** The server's side: an object has changed, or gone. */
  tell({ plural }: Resource, key: string, object: KubeObject | undefined): void {
    if (!this.process.alive) return void this.stop();
    if (this.state !== 'open' || plural !== this.options.resource.plural) return;
    if (!object) this.send(() => this.remove(key));
    else if (isSelected(object, this.options)) this.send(() => this.upsert(object, 'watch'));
  }

  /** The connection goes dead without a sign. */
  stall(): void {
    if (this.state !== 'open') return;
    this.state = 'stalled';
    this.process.after(stallMs, () => this.state === 'stalled' && this.disconnect());
  }

  disconnect(): void {
    if (this.state === 'connecting') return;
    this.state = 'connecting';
    this.send(() => (this.fresh = false));
    this.connect(this.backOffMs());
  }

  private backOffMs(): number {
    return this.world.random.scale(200, 5_000);
  }

  private connect(afterMs: number): void {
    const { options } = this;
    this.process.after(afterMs, () => {
      if (this.state === 'stopped') return;
      if (this.api.down.on) return this.connect(this.backOffMs());
      this.state = 'open';
      const items = this.api.list(options.resource, options);
      this.send(() => {
        const present = new Set(items.map(({ metadata }) => keyOf(metadata)));
        for (const key of this.known.keys()) if (!present.has(key)) this.remove(key);
        for (const item of items) this.upsert(item, 'list');
        options.onSynced?.();
        this.fresh = true;
        this.markSynced();
      });
    });
  }

  private send(arrive: () => void): void {
    const { world } = this;
    this.lastArrivalMs = Math.max(this.lastArrivalMs, world.time.nowMs + world.latencyMs());
    this.process.after(this.lastArrivalMs - world.time.nowMs, () => this.state !== 'stopped' && arrive());
  }

  private upsert(object: KubeObject, origin: 'list' | 'watch'): void {
    const { metadata } = object;
    const key = keyOf(metadata);
    const before = this.known.get(key);
    if (before?.resourceVersion === metadata.resourceVersion) return;
    if (before?.uid !== metadata.uid) this.remove(key);
    this.known.set(key, metadata);
    this.version = metadata.resourceVersion;
    this.options.onUpsert(object, origin);
  }

  private remove(key: string): void {
    const before = this.known.get(key);
    this.known.delete(key);
    if (before) this.options.onDelete(before);
  }
}
