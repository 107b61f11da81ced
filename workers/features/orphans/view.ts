import pMap from 'p-map';
import type { z } from 'zod';
import { onReconnect } from '../../../clients/nats.js';
import { subjectsUnder } from '../../../clients/orphans.js';
import { repeat } from '../../../clients/waiting.js';
import type { Claim } from '../../../domain/eviction/permits.js';
import { isInService } from '../../../domain/liveness/policy.js';
import type { Census } from '../../../domain/orphans/census.js';
import { brakeUnlessOff, dueMsOf, freeOrphans, type Release, type Start } from '../../../domain/orphans/gate.js';
import { orphanLimits, orphanSubjects, orphansWorkflowId } from '../../../domain/orphans/names.js';
import type { Pending } from '../../../domain/orphans/pending.js';
import { censusSchema, pendingSchema, releaseSchema } from '../../../domain/orphans/wire.js';
import { parseWith } from '../../../domain/protocol/wire.js';
import type { Member, Moment } from '../../../domain/relay/member.js';
import type { Wait } from '../../../domain/text/orphan-waits.js';
import type { Hub } from '../parts.js';

const reloadEveryMs = 30_000;

/** Every replica's copy of what the store holds on orphans. Good for choosing what to do, never for doing it. */
export class OrphanView {
  readonly pending = new Map<string, Pending>();
  census?: Census;
  loaded = false;
  private readonly releases = new Map<string, Release>();
  /** Subjects to read again. Reading them, and not what was heard, keeps an older copy from replacing a newer. */
  private readonly stale = new Set<string>();
  private reloadAtMs = 0;
  private epoch = 0;

  constructor(private readonly hub: Hub) {}

  async run(signal: AbortSignal): Promise<void> {
    const { nats, log } = this.hub;
    const changes = nats.subscribe(`${orphanSubjects.followed}>`, {
      callback: (error, message) => void (error ?? this.stale.add(message.subject)),
    });
    onReconnect(nats, () => (this.reloadAtMs = 0));
    await repeat(
      'read the pending orphans',
      () => 100,
      () => this.refresh(),
      log,
      signal,
    );
    changes.unsubscribe();
  }

  /** Which of a cluster's delays are over and lack only a permit, or why they wait. */
  gate({ cluster, standing }: Member, { nowMs, paused }: Moment): { free: Start[]; wait?: Wait } {
    const pending = this.pending.get(cluster.name);
    if (pending?.uid !== cluster.uid || !isInService(cluster)) return { free: [] };
    const brake = brakeUnlessOff(this.hub.settings.brakeThreshold, {
      census: this.census,
      release: this.releases.get(cluster.name),
      watchedSinceMs: standing?.watchedSinceMs,
    });
    return freeOrphans(pending.starts, cluster, { nowMs, paused, brake, heldSinceMs: pending.heldSinceMs });
  }

  claims(moment: Moment): Claim[] {
    return [...this.pending].flatMap(([name, { uid, wait, serving, servedAtMs = -Infinity }]) => {
      const member = this.hub.view.members.get(name);
      if (!member || serving || wait === 'Failed' || wait === 'ClockJumped') return [];
      const [first] = this.gate(member, moment).free;
      if (!first) return [];
      // One whose deletions keep failing goes to the back each time, and so holds up no other eviction.
      const dueMs = Math.max(dueMsOf(first, member.cluster.policy.orphanEvictionDelayMs), servedAtMs);
      return [{ workflowId: orphansWorkflowId(name), uid, dueMs }];
    });
  }

  private async refresh(): Promise<void> {
    const { store, view } = this.hub;
    if (!view.moment()) return;
    if (performance.now() >= this.reloadAtMs || this.epoch !== view.follower.epoch) {
      const held = [
        orphanSubjects.census,
        ...[...this.pending.keys()].map((name) => orphanSubjects.pending + name),
        ...[...this.releases.keys()].map((name) => orphanSubjects.release + name),
      ];
      for (const subject of [...held, ...(await subjectsUnder(store, orphanSubjects.followed))])
        this.stale.add(subject);
      this.reloadAtMs = performance.now() + reloadEveryMs;
      this.epoch = view.follower.epoch;
    }
    await pMap(
      [...this.stale],
      async (subject) => {
        this.stale.delete(subject);
        const stored = await store.last(subject).catch((error: unknown) => {
          this.stale.add(subject);
          throw error;
        });
        this.take(subject, stored?.data);
      },
      { concurrency: orphanLimits.callsAtOnce },
    );
    this.loaded = true;
  }

  private take(subject: string, data: Uint8Array | undefined): void {
    function keep<T>(map: Map<string, T>, prefix: string, schema: z.ZodType<T>): void {
      if (!subject.startsWith(prefix)) return;
      const value = parseWith(schema, data);
      if (value) map.set(subject.slice(prefix.length), value);
      else map.delete(subject.slice(prefix.length));
    }
    if (subject === orphanSubjects.census) this.census = parseWith(censusSchema, data);
    keep(this.pending, orphanSubjects.pending, pendingSchema);
    keep(this.releases, orphanSubjects.release, releaseSchema);
  }
}
