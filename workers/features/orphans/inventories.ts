import { isInService } from '../../../activities/orphans/context.js';
import { AgentAway, AgentLink } from '../../../activities/orphans/link.js';
import { type Watch, watchResource } from '../../../clients/kubernetes/watch.js';
import { onReconnect } from '../../../clients/nats.js';
import { describeError, repeat } from '../../../clients/waiting.js';
import { manifestWorks } from '../../../domain/orphans/names.js';
import { compare, type Inventory } from '../../../domain/orphans/records.js';
import { noticeSchema, type Page } from '../../../domain/orphans/wire.js';
import { prefixes } from '../../../domain/protocol/names.js';
import { parseWith } from '../../../domain/protocol/wire.js';
import type { Member } from '../../../domain/relay/member.js';
import { hash } from '../../../domain/text/text.js';
import type { Hub } from '../parts.js';

/** How a cluster's last inventory compares with the watched works. */
export interface Finding {
  orphans: number;
  returned: number;
  unowned: number;
  /** Changes when the records behind those counts do. */
  fingerprint: number;
}

interface Entry {
  firstAskedAtMs: number;
  askAtMs: number;
  asking?: boolean;
  failing?: boolean;
  inventory?: Inventory & Pick<Page, 'digest' | 'contents'>;
  finding?: Finding;
}

const asksAtOnce = 32;
const askAgainAfterMs = 5_000;

/** The active replica's copy of each agent's inventory and of the hub's works. It only says where to look. */
export class Inventories {
  private entries = new WeakMap<Member, Entry>();
  private readonly works = new Map<string, Set<string>>();
  private watch?: Watch;
  private asking = 0;
  private activeAtMs = -Infinity;

  constructor(private readonly hub: Hub) {}

  async run(signal: AbortSignal): Promise<void> {
    const { nats, view, log } = this.hub;
    const notices = nats.subscribe(`${prefixes.inventory}>`, {
      callback: (error, { subject, data }) => {
        const entry = error ? undefined : this.entryOf(subject.slice(prefixes.inventory.length));
        const notice = entry && parseWith(noticeSchema, data);
        if (!notice || notice.digest === entry.inventory?.digest) return;
        // The agent's other replica has a digest of its own, also for the same records.
        if (notice.unchanged === undefined || notice.unchanged !== entry.inventory?.contents) entry.askAtMs = 0;
      },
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
    notices.unsubscribe();
    await this.watch?.stop();
  }

  /** Watches the works from now on. A fleet whose agents handle no orphans is spared that. */
  watchWorks(): void {
    const changed = (namespace: string, change: (names: Set<string>) => unknown): void => {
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
      onUpsert: ({ metadata: { namespace = '', name } }) => changed(namespace, (names) => names.add(name)),
      onDelete: ({ namespace = '', name }) => changed(namespace, (names) => names.delete(name)),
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
    if (entry.finding) return entry.finding;
    const { orphans, returned, unowned } = compare(entry.inventory, this.works.get(member.cluster.name) ?? new Set());
    const fingerprint = hash(
      [orphans, returned, unowned].map((records) => records.map(({ uid }) => uid).join()).join(';'),
    );
    return (entry.finding = {
      orphans: orphans.length,
      returned: returned.length,
      unowned: unowned.length,
      fingerprint,
    });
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
      if (!entry.asking && entry.askAtMs <= nowMs && this.asking < asksAtOnce)
        void this.ask(member.cluster.name, entry);
    }
  }

  /** An agent that is away keeps its last inventory, and sends a notice when it is back. */
  private async ask(cluster: string, entry: Entry): Promise<void> {
    Object.assign(entry, { asking: true, askAtMs: Infinity });
    this.asking += 1;
    try {
      const inventory = await new AgentLink(this.hub.nats, cluster).inventory();
      Object.assign(entry, { inventory, finding: undefined, failing: false });
      this.watchWorks();
    } catch (error) {
      if (error instanceof AgentAway) return;
      if (!entry.failing) this.hub.log.warn({ cluster, why: describeError(error) }, "cannot read an agent's inventory");
      entry.failing = true;
      entry.askAtMs = Math.min(entry.askAtMs, performance.now() + askAgainAfterMs);
    } finally {
      entry.asking = false;
      this.asking -= 1;
    }
  }
}
