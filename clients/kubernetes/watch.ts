import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs } from '../../domain/protocol/backoff.js';
import type { Logger } from '../log.js';
import type { Kube, Selection } from './client.js';
import { isStatus, KubeError } from './errors.js';
import { qualifiedName, type KubeObject, type Resource } from './objects.js';
import { followWatch, type WatchEvent } from './watch-events.js';

const defaultStallMs = 30_000;
const minBackoffMs = 200;
const maxBackoffMs = 5_000;
const listPageTimeoutMs = 30_000;
/** A watch that the server refuses in its first event is open for a moment too. */
const provenAfterMs = 1_000;

export interface Identity {
  name: string;
  namespace?: string;
  uid: string;
}

export interface WatchOptions extends Selection {
  resource: Resource;
  log: Logger;
  onUpsert(object: KubeObject, origin: 'list' | 'watch'): unknown;
  /** Also called for an object that stops matching the selectors. */
  onDelete(lastKnown: Identity): unknown;
  /** Called after each full list has been delivered, the first and every later one. */
  onSynced?(): unknown;
  /** The silence after which a connection is taken for dead. */
  stallMs?: number;
  /** The first list comes from the server's cache, which is several times quicker. The watch makes up for its lag. */
  quickStart?: boolean;
}

export interface Watch {
  /** Resolves once the first full list is delivered. It never rejects, and stays pending if the watch is stopped first. */
  synced: Promise<void>;
  /** Listed, and the watch is open and not failing. */
  isFresh(): boolean;
  /** The failure that is keeping it from being fresh. */
  lastError(): Error | undefined;
  resourceVersion(): string;
  /** No handler is called after this. */
  stop(): Promise<void>;
}

/** Reports every object of a resource, then every change, through any failure, until it is stopped. */
export function watchResource(kube: Kube, options: WatchOptions): Watch {
  return new ResourceWatch(kube, options);
}

class ResourceWatch implements Watch {
  readonly synced: Promise<void>;
  readonly #log: Logger;
  readonly #selection: Selection & { signal: AbortSignal };
  readonly #known = new Map<string, { uid: string; resourceVersion: string }>();
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  /** The kinds of failure logged since the watch last worked. */
  readonly #reported = new Set<string>();
  #markSynced = (): void => {};
  #version = '';
  #fresh = false;
  #error: Error | undefined;
  #failures = 0;
  #lists = 0;

  constructor(
    private readonly kube: Kube,
    private readonly options: WatchOptions,
  ) {
    const { namespace, labelSelector, fieldSelector } = options;
    this.#selection = { namespace, labelSelector, fieldSelector, signal: this.#stopping.signal };
    this.#log = options.log.child({ resource: qualifiedName(options.resource) });
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
    this.#running = this.#run();
  }

  isFresh(): boolean {
    return this.#fresh && !this.#stopping.signal.aborted;
  }

  lastError(): Error | undefined {
    return this.#error;
  }

  resourceVersion(): string {
    return this.#version;
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    let mustList = true;
    while (!signal.aborted) {
      try {
        if (mustList) await this.#list();
        mustList = false;
        if ((await this.#follow()) === 'expired') continue;
        this.#fresh = false;
        mustList = true;
        await this.#backOff();
        mustList = await this.#serverWentBack();
      } catch (error) {
        if (signal.aborted) return;
        this.#fail(error as Error);
        // An outage may hide a restore from backup, after which a resumed watch would miss changes without any
        // error. A server that is only shedding load is spared the list.
        mustList ||= !isStatus(error, 429);
        await this.#backOff();
      }
    }
  }

  async #list(): Promise<void> {
    const timeoutMs = Math.min(listPageTimeoutMs, Math.max(5_000, this.options.stallMs ?? defaultStallMs));
    // A later list may follow a restore from backup, and must not come from a cache that has yet to notice it.
    const cached = this.options.quickStart && this.#lists++ === 0;
    const { items, resourceVersion } = await this.kube.list(this.options.resource, {
      ...this.#selection,
      timeoutMs,
      cached,
    });
    const present = new Set(items.map(keyOf));
    for (const key of this.#known.keys()) if (!present.has(key)) this.#remove(key);
    for (const item of items) this.#upsert(item, 'list');
    this.#stopping.signal.throwIfAborted();
    this.#version = resourceVersion;
    this.#deliver(undefined, () => this.options.onSynced?.());
    this.#markSynced();
  }

  async #follow(): Promise<'expired' | 'endedEarly'> {
    let proof: NodeJS.Timeout | undefined;
    try {
      const ending = await followWatch(this.kube, {
        ...this.#selection,
        resource: this.options.resource,
        resourceVersion: this.#version,
        stallMs: this.options.stallMs ?? defaultStallMs,
        onOpen: () => {
          this.#fresh = true;
          this.#error = undefined;
          proof = setTimeout(() => this.#recover(), provenAfterMs);
        },
        onEvent: (event) => this.#apply(event),
      });
      if (ending === 'expired') this.#recover();
      return ending;
    } finally {
      clearTimeout(proof);
    }
  }

  /** A server that is behind our version accepts a watch from it, and stays silent until it has caught up. */
  async #serverWentBack(): Promise<boolean> {
    const current = await this.kube.currentVersion(this.options.resource, this.#selection);
    const comparable = /^\d+$/.test(current) && /^\d+$/.test(this.#version);
    return !comparable || BigInt(current) < BigInt(this.#version);
  }

  #apply({ type, object }: WatchEvent): void {
    this.#version = object.metadata.resourceVersion;
    if (type === 'DELETED') this.#remove(keyOf(object));
    else if (type !== 'BOOKMARK') this.#upsert(object, 'watch');
  }

  #upsert(object: KubeObject, origin: 'list' | 'watch'): void {
    const key = keyOf(object);
    const { uid, resourceVersion } = object.metadata;
    const before = this.#known.get(key);
    if (before && before.uid !== uid) this.#remove(key);
    else if (before?.resourceVersion === resourceVersion) return;
    this.#known.set(key, { uid, resourceVersion });
    this.#deliver(key, () => this.options.onUpsert(object, origin));
  }

  #remove(key: string): void {
    const before = this.#known.get(key);
    if (!before) return;
    this.#known.delete(key);
    const slash = key.indexOf('/');
    const identity = {
      name: key.slice(slash + 1),
      ...(slash > 0 && { namespace: key.slice(0, slash) }),
      uid: before.uid,
    };
    this.#deliver(key, () => this.options.onDelete(identity));
  }

  #deliver(key: string | undefined, handler: () => unknown): void {
    if (this.#stopping.signal.aborted) return;
    const report = (err: unknown): void => {
      this.#log.error({ err, object: key }, 'A watch handler failed');
      // The next list offers the object again.
      const entry = this.#known.get(key ?? '');
      if (entry) entry.resourceVersion = '';
    };
    try {
      const result = handler();
      if (result instanceof Promise) result.catch(report);
    } catch (error) {
      report(error);
    }
  }

  #fail(err: Error): void {
    this.#fresh = false;
    this.#error = err;
    const kind = err instanceof KubeError ? `${err.status} ${err.reason}` : err.name;
    // An expired version is routine, unless a fresh list does not cure it.
    if (this.#reported.has(kind) || (isStatus(err, 410) && this.#failures === 0)) {
      this.#log.debug({ err }, 'The watch failed, and will be retried');
      return;
    }
    this.#reported.add(kind);
    this.#log.warn({ err }, 'The watch failed, and will be retried until it works');
  }

  #recover(): void {
    if (this.#reported.size > 0) this.#log.info({ failures: this.#failures }, 'The watch works again');
    this.#reported.clear();
    this.#failures = 0;
  }

  async #backOff(): Promise<void> {
    const ceilingMs = backoffMs(++this.#failures, minBackoffMs, maxBackoffMs);
    // It rejects only when the watch is stopped, which the loop checks.
    await sleep(ceilingMs * (0.5 + Math.random() / 2), undefined, { signal: this.#stopping.signal }).catch(() => {});
  }
}

function keyOf({ metadata: { namespace, name } }: KubeObject): string {
  return namespace ? `${namespace}/${name}` : name;
}
