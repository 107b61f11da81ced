import { AgentAway, AgentLink } from '../../../activities/orphans/link.js';
import { NoTurn, type Turns } from '../../../activities/orphans/turns.js';
import { type Watch, watchResource } from '../../../clients/kubernetes/watch.js';
import { onReconnect } from '../../../clients/nats.js';
import { describeError, repeat } from '../../../clients/waiting.js';
import { isInService } from '../../../domain/liveness/policy.js';
import { manifestWorks, orphanLimits } from '../../../domain/orphans/names.js';
import { type Finding, Summary } from '../../../domain/orphans/summary.js';
import { noticeSchema, type Page } from '../../../domain/orphans/wire.js';
import { parseWith } from '../../../domain/protocol/wire.js';
import type { Member } from '../../../domain/relay/member.js';
import { hash } from '../../../domain/text/text.js';
import type { Hub } from '../parts.js';

interface Entry {
  firstAskedAtMs: number;
  askAtMs: number;
  /** Not before this, whatever its notices say. */
  restUntilMs?: number;
  asking?: boolean;
  failing?: boolean;
  inventory?: { summary: Summary } & Pick<Page, 'digest' | 'contents'>;
  finding?: Finding;
}

const asksAtOnce = 32;
const askAgainAfterMs = 5_000;

/** The active replica's summary of each agent's inventory and of the hub's works. It only says where to look. */
export class Inventories {
  private entries = new WeakMap<Member, Entry>();
  /** The hashes of each cluster's works' names. */
  private readonly works = new Map<string, Set<number>>();
  private watch?: Watch;
  private asking = 0;
  private activeAtMs = -Infinity;

  constructor(
    private readonly hub: Hub,
    private readonly turns: Turns,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    const { nats, intake, view, log } = this.hub;
    const listening = intake.listen('inventory', { signal }, (name, { data }) => {
      const entry = this.entryOf(name);
      const notice = entry && parseWith(noticeSchema, data);
      if (!notice || notice.digest === entry.inventory?.digest) return;
      // The agent's other replica has a digest of its own, also for the same records.
      if (notice.unchanged === undefined || notice.unchanged !== entry.inventory?.contents) entry.askAtMs = 0;
    });
    onReconnect(nats, () => {
      for (const member of view.members.values()) Object.assign(this.entries.get(member) ?? {}, { askAtMs: 0 });
    });
    await repeat(
      'ask agents for their inventories',
      () => 200,
      () => this.askAround(),
      log,
      signal,
    );
    await listening;
    await this.watch?.stop();
  }

  /** Watches the works from now on. A fleet whose agents handle no orphans is spared that. */
  watchWorks(): void {
    const changed = (namespace: string, change: (names: Set<number>) => unknown): void => {
      const names = this.works.get(namespace) ?? new Set();
      const { size } = names;
      change(names);
      if (names.size === size) return;
      if (names.size > 0) this.works.set(namespace, names);
      else this.works.delete(namespace);
      const entry = this.entryOf(namespace);
      if (entry) entry.finding = undefined;
    };
    this.watch ??= watchResource(this.hub.kube, {
      resource: manifestWorks,
      log: this.hub.log,
      onUpsert: ({ metadata: { namespace = '', name } }) => changed(namespace, (names) => names.add(hash(name))),
      onDelete: ({ namespace = '', name }) => changed(namespace, (names) => names.delete(hash(name))),
    });
  }

  seesWorks(): boolean {
    return this.watch?.isFresh() === true;
  }

  hasWorks({ cluster }: Member): boolean {
    return this.works.has(cluster.name);
  }

  askedForMs(member: Member): number {
    return performance.now() - (this.entries.get(member)?.firstAskedAtMs ?? performance.now());
  }

  digestOf(member: Member): string | undefined {
    return this.entries.get(member)?.inventory?.digest;
  }

  /** Undefined until its agent has reported, and while the works cannot be watched. */
  findingOf(member: Member): Finding | undefined {
    const entry = this.entries.get(member);
    if (!entry?.inventory || !this.seesWorks()) return undefined;
    return (entry.finding ??= entry.inventory.summary.compare(this.works.get(member.cluster.name) ?? new Set()));
  }

  private entryOf(name: string): Entry | undefined {
    const member = this.hub.view.members.get(name);
    return member && this.entries.get(member);
  }

  private askAround(): void {
    if (!this.hub.isActive()) return;
    const nowMs = performance.now();
    // What a replica knew before it last stood by is too old for the brake.
    if (nowMs - this.activeAtMs > askAgainAfterMs) this.entries = new WeakMap();
    this.activeAtMs = nowMs;
    for (const member of this.hub.view.members.values()) {
      if (!isInService(member.cluster)) {
        this.entries.delete(member);
        continue;
      }
      const entry = this.entries.get(member) ?? { firstAskedAtMs: nowMs, askAtMs: 0 };
      this.entries.set(member, entry);
      if (!entry.asking && Math.max(entry.askAtMs, entry.restUntilMs ?? 0) <= nowMs && this.asking < asksAtOnce)
        void this.ask(member.cluster.name, entry);
    }
  }

  /** An agent that is away keeps its last inventory, and sends a notice when it is back. */
  private async ask(cluster: string, entry: Entry): Promise<void> {
    Object.assign(entry, { asking: true, askAtMs: Infinity });
    this.asking += 1;
    try {
      const read = await this.turns.run((takeTurn) => new AgentLink(this.hub.nats, cluster, takeTurn).inventory());
      const inventory = { summary: new Summary(read), digest: read.digest, contents: read.contents };
      const restUntilMs = performance.now() + (1000 * read.records.length) / orphanLimits.recordsPerSecond;
      Object.assign(entry, { inventory, restUntilMs, finding: undefined, failing: false });
      this.watchWorks();
    } catch (error) {
      if (error instanceof NoTurn) entry.askAtMs = 0;
      if (error instanceof AgentAway || error instanceof NoTurn) return;
      if (!entry.failing) this.hub.log.warn({ cluster, why: describeError(error) }, "cannot read an agent's inventory");
      entry.failing = true;
      Object.assign(entry, { askAtMs: 0, restUntilMs: performance.now() + askAgainAfterMs });
    } finally {
      entry.asking = false;
      this.asking -= 1;
    }
  }
}
