import { Spell } from '../../domain/leases/spell.js';
import { isOlderVersion } from '../../domain/leases/versions.js';
import type { Clock } from '../clock.js';
import { repeat } from '../waiting.js';
import type { KubeObject } from './objects.js';
import type { Objects } from './port.js';
import type { Identity, Watch, WatchOptions } from './watch.js';

export interface ProvenWatchOptions extends Omit<WatchOptions, 'onSynced'> {
  /** For the log. */
  what: string;
  /** A longer time without a proof is a deaf spell. */
  maxGapMs(): number;
  /** Other objects are neither reported nor used for a proof. */
  wants(object: KubeObject): boolean;
}

const longestProofPeriodMs = 2_000;
/** Each proof reads this many of the objects that changed last, and as many of the rest in turn. */
const sampleSize = 2;

const keyOf = ({ namespace, name }: Identity): string => `${namespace ?? ''}/${name}`;

class WatchBehind extends Error {
  override name = 'WatchBehind';
}

/**
 * A watch whose silence means something. It proves that it hears without writing: again and again it reads a few
 * objects uncached, and must catch up with them. The version of a list would not do, since that moves with every write
 * to the server, and a watch is not told of those.
 */
export class ProvenWatch {
  /** In the order of their last change. */
  private readonly known = new Map<string, Identity & { version: string }>();
  private listed = new Set<string>();
  private spell?: Spell;
  private watch?: Watch;
  private turn = 0;
  /** Whether a whole list has been reported. */
  synced = false;

  constructor(
    private readonly kube: Objects,
    private readonly clock: Clock,
    private readonly options: ProvenWatchOptions,
  ) {}

  /** For how long it has been hearing. Undefined while it is deaf. */
  hearingForMs(): number | undefined {
    const clockMs = this.clock.monotonicMs();
    const sinceMs = this.spell?.sinceMs(clockMs, this.options.maxGapMs());
    return sinceMs === undefined ? undefined : clockMs - sinceMs;
  }

  async run(signal: AbortSignal): Promise<void> {
    const { options } = this;
    const spell = (this.spell = new Spell(this.clock.monotonicMs()));
    this.open();
    const attempt = async (): Promise<void> => {
      try {
        await this.prove(signal);
        spell.prove(this.clock.monotonicMs(), options.maxGapMs());
      } catch (error) {
        if (signal.aborted) return;
        spell.fail();
        // An open watch that has fallen behind would not find out by itself for half a minute.
        if (error instanceof WatchBehind && this.watch?.isFresh()) await this.watch.stop().then(() => this.open());
        throw error;
      }
    };
    const pauseMs = (): number => Math.min(options.maxGapMs() / 5, longestProofPeriodMs);
    await repeat(
      `hear ${options.what}, so their silence does not count`,
      pauseMs,
      attempt,
      options.log,
      signal,
      this.clock,
    );
    await this.watch?.stop();
  }

  private open(): void {
    // A new watch knows nothing of what was deleted before its first list.
    let first = true;
    this.listed = new Set();
    this.watch = this.kube.watch({
      ...this.options,
      onUpsert: (object, origin) => {
        if (!this.options.wants(object)) return this.remove(object.metadata);
        const { name, namespace, uid, resourceVersion: version } = object.metadata;
        const key = keyOf(object.metadata);
        if (first) this.listed.add(key);
        this.known.delete(key);
        this.known.set(key, { name, namespace, uid, version });
        return this.options.onUpsert(object, origin);
      },
      onDelete: (identity) => this.remove(identity),
      onSynced: () => {
        if (first) for (const [key, identity] of this.known) if (!this.listed.has(key)) this.remove(identity);
        first = false;
        this.listed.clear();
        this.synced = true;
      },
    });
  }

  private remove(identity: Identity): void {
    if (this.known.delete(keyOf(identity))) this.options.onDelete(identity);
  }

  private async prove(signal: AbortSignal): Promise<void> {
    const { resource, namespace, labelSelector, fieldSelector } = this.options;
    const call = { signal, timeoutMs: this.options.maxGapMs() };
    const sample = this.sample();
    if (sample.length === 0)
      await this.kube.currentVersion(resource, { namespace, labelSelector, fieldSelector, ...call });
    const read = await Promise.all(sample.map((identity) => this.kube.get({ resource, ...identity }, call)));

    const lags = (identity: Identity, at: number): boolean => {
      const [held, current] = [this.known.get(keyOf(identity)), read[at]?.metadata];
      if (held?.uid !== identity.uid) return false;
      return current === undefined || isOlderVersion(held.version, current.resourceVersion);
    };
    const untilMs = this.clock.monotonicMs() + call.timeoutMs;
    while (!this.watch?.isFresh() || sample.some(lags)) {
      signal.throwIfAborted();
      if (this.clock.monotonicMs() > untilMs)
        throw this.watch?.lastError() ?? new WatchBehind('the watch did not catch up with an uncached read');
      await this.clock.sleep(25, signal);
    }
  }

  /** Those that changed last are the likeliest to change again, and so to show up a watch that has stalled. */
  private sample(): Identity[] {
    const all = [...this.known.values()];
    const latest = all.splice(-sampleSize);
    this.turn = this.turn + sampleSize < all.length ? this.turn + sampleSize : 0;
    return [...latest, ...all.slice(this.turn, this.turn + sampleSize)];
  }
}
