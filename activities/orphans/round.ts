import pMap from 'p-map';
import type { Cluster } from '../../domain/liveness/policy.js';
import { dueMsOf, freeOrphans } from '../../domain/orphans/gate.js';
import type { OrphanRequest, OrphanResult } from '../../domain/orphans/state.js';
import {
  type Clocks,
  type Cohort,
  type Memory,
  newMemory,
  nextDeadline,
  notBeforeClockMs,
  remember,
  track,
  type Tracked,
} from '../../domain/orphans/memory.js';
import { manifestWorks, orphanLimits } from '../../domain/orphans/names.js';
import { listingOf, type Pending } from '../../domain/orphans/pending.js';
import { compare, type Comparison, type Orphan, type WorkRecord } from '../../domain/orphans/records.js';
import type { Outcome, Target } from '../../domain/orphans/wire.js';
import type { Wait } from '../../domain/text/orphan-waits.js';
import { isSameData } from '../../domain/text/same-data.js';
import { inBatches, type Sent } from './batches.js';
import { type OrphanContext, readSituation, type Situation } from './context.js';
import type { AgentLink } from './link.js';
import { publishPending, withdrawPending } from './publish.js';

const targetOf = ({ name, uid, work }: WorkRecord): Target => ({ name, uid, work });
const orphansOf = (cohorts: Cohort[]): Orphan[] => cohorts.flatMap(({ orphans }) => orphans);

interface Seen extends Situation {
  comparison: Comparison;
  hubHash: string;
  before?: Pending;
}

/** The acting half of one look. What it has learnt is returned even when some of its commands fail. */
export class Round {
  private readonly cluster: Cluster;
  private readonly clocks: Clocks;
  private readonly tracked: Tracked;
  private readonly startedAtMs = performance.now();
  private memory: Memory;
  private more = false;
  private usedPermit = false;
  private problem?: string;

  constructor(
    private readonly context: OrphanContext,
    private readonly link: AgentLink,
    private readonly request: OrphanRequest,
    private readonly seen: Seen,
    private readonly signal: AbortSignal,
  ) {
    const { uid, hold, policy } = (this.cluster = seen.cluster);
    const { nowMs } = seen.conditions;
    const memory = request.memory?.uid === uid ? request.memory : newMemory(uid);
    this.clocks = { nowMs, clockMs: request.clockMs };
    const oldestSinceMs = seen.before?.uid === uid ? seen.before.starts[0]?.sinceMs : undefined;
    this.tracked = track(memory, seen.comparison, this.clocks, oldestSinceMs);
    const due = this.tracked.cohorts.some((cohort) => dueMsOf(cohort, policy.orphanEvictionDelayMs) <= nowMs);
    const held = due && hold !== undefined && nowMs < hold.untilMs;
    this.memory = { ...memory, heldSinceMs: held ? (memory.heldSinceMs ?? nowMs) : undefined };
  }

  async act(): Promise<OrphanResult> {
    const { cluster, clocks, tracked, seen } = this;
    const { mode, orphanEvictionDelayMs: delayMs } = cluster.policy;
    await this.tell('OrphansFound', tracked.found);
    if (seen.comparison.unowned.length !== seen.before?.unowned)
      await this.tell('RecordsWithoutAgentId', seen.comparison.unowned);
    if (mode !== 'observe') await this.clear();
    await this.delete();

    const wait = this.wait();
    await this.announce(wait);
    // Marking thousands takes a while, and claims and the listing need not wait for it.
    if (mode !== 'observe' && this.unmarked().length > 0) await this.publish(wait).then(() => this.mark());
    await this.publish(wait);

    const memory = remember(this.memory, tracked);
    const count = orphansOf(tracked.cohorts).length;
    const deadline = nextDeadline(memory.cohorts, delayMs, clocks);
    const tookMs = Math.floor(performance.now() - this.startedAtMs);
    return {
      memory: isSameData(memory, this.request.memory) ? undefined : memory,
      count,
      progress: this.more ? 'more' : count === 0 && this.problem === undefined ? 'over' : 'waiting',
      deadline: deadline && { ...deadline, inMs: Math.max(0, deadline.inMs - tookMs) },
      usedPermit: this.usedPermit,
      wait,
      problem: this.problem,
    };
  }

  private gate({ cluster, conditions }: Situation = this.seen): { free: Cohort[]; wait?: Wait } {
    const left = this.tracked.cohorts.filter(({ orphans }) => orphans.length > 0);
    const { free, wait } = freeOrphans(left, cluster, { ...conditions, heldSinceMs: this.memory.heldSinceMs });
    const delayMs = cluster.policy.orphanEvictionDelayMs;
    const timed = free.filter((cohort) => notBeforeClockMs(cohort, delayMs) <= this.clocks.clockMs);
    return { free: timed, wait: free.length > 0 && timed.length === 0 ? 'ClockJumped' : wait };
  }

  private wait(): Wait | undefined {
    const { free, wait } = this.gate();
    return wait ?? (free.length > 0 && !this.memory.serving ? 'RateLimited' : undefined);
  }

  /** Those that the last permit covers and that nothing else holds back. */
  private covered(situation: Situation): Orphan[] {
    const { servedAtMs = -Infinity } = this.memory;
    const delayMs = situation.cluster.policy.orphanEvictionDelayMs;
    return orphansOf(this.gate(situation).free.filter((cohort) => dueMsOf(cohort, delayMs) <= servedAtMs));
  }

  private async delete(): Promise<void> {
    const { permit } = this.request;
    const { nowMs } = this.clocks;
    this.usedPermit = permit !== undefined && (nowMs >= permit.untilMs || this.gate().free.length > 0);
    if (this.usedPermit && permit?.uid === this.cluster.uid && nowMs < permit.untilMs)
      this.memory = { ...this.memory, servedAtMs: nowMs, serving: true };
    if (!this.memory.serving) return;

    const sent = await this.send(this.covered(this.seen), (batch) => this.checkAndDelete(batch));
    this.forget(sent.settled);
    this.memory = { ...this.memory, serving: sent.more || undefined };
    await this.tell('OrphansDeleted', sent.done);
  }

  /** Everything is read again for each batch, within the life of the agent's ticket. */
  private async checkAndDelete(batch: Orphan[]): Promise<Outcome[] | undefined> {
    const { context, link, cluster, signal } = this;
    const ticket = await link.ticket();
    const situation = await readSituation(context, cluster.name, signal);
    const allowed = new Set(situation?.cluster.uid === cluster.uid ? this.covered(situation) : []);
    if (!batch.every((orphan) => allowed.has(orphan))) return undefined;

    const back = await this.noLongerOrphans(batch);
    this.forget(new Set(back.map(({ uid }) => uid)));
    this.tracked.toClear.push(...back);
    this.more ||= back.length > 0;
    signal.throwIfAborted();
    const targets = batch.filter((orphan) => !back.includes(orphan)).map(targetOf);
    return link.edit({ version: 1, op: 'delete', targets, ticket, hubHash: this.seen.hubHash });
  }

  /** Reads their works again and, for each work that exists, its records. */
  private async noLongerOrphans(batch: Orphan[]): Promise<Orphan[]> {
    const { context, link, cluster, signal } = this;
    const found = await pMap(
      batch,
      ({ work }) => context.kube.get({ resource: manifestWorks, namespace: cluster.name, name: work }, { signal }),
      { concurrency: orphanLimits.callsAtOnce },
    );
    const works = new Set(found.flatMap((work) => work?.metadata.name ?? []));
    if (works.size === 0) return [];
    const { orphans } = compare(await link.inventory([...works]), works);
    const still = new Set(orphans.map(({ uid }) => uid));
    return batch.filter(({ work, uid }) => works.has(work) && !still.has(uid));
  }

  private async clear(): Promise<void> {
    const { tracked, link } = this;
    const sent = await this.send(tracked.toClear, (batch) =>
      link.edit({ version: 1, op: 'clear', targets: batch.map(targetOf) }),
    );
    tracked.toClear = tracked.toClear.filter(({ uid }) => !sent.settled.has(uid));
    // One that is an orphan once more is marked anew.
    for (const record of sent.done) record.mark = undefined;
    const returned = new Set(this.seen.comparison.returned);
    await this.tell(
      'OrphansReturned',
      sent.done.filter((record) => returned.has(record)),
    );
  }

  private unmarked(): (WorkRecord & { ageMs: number })[] {
    const stale = new Set(this.tracked.toClear);
    return this.tracked.cohorts.flatMap(({ sinceMs, orphans }) =>
      orphans
        .filter((orphan) => orphan.mark?.by !== 'rollcall' && !stale.has(orphan))
        .map((orphan) => ({ ...targetOf(orphan), ageMs: Math.max(0, this.clocks.nowMs - sinceMs) })),
    );
  }

  private async mark(): Promise<void> {
    await this.send(this.unmarked(), (batch) => {
      const tookMs = Math.floor(performance.now() - this.startedAtMs);
      const targets = batch.map((target) => ({ ...target, ageMs: target.ageMs + tookMs }));
      return this.link.edit({ version: 1, op: 'mark', targets });
    });
  }

  private async announce(wait: Wait | undefined): Promise<void> {
    const { cluster, clocks, memory } = this;
    const due = this.tracked.cohorts.filter(
      (cohort) => dueMsOf(cohort, cluster.policy.orphanEvictionDelayMs) <= clocks.nowMs,
    );
    if (wait === 'Braked' && this.seen.before?.wait !== wait) await this.tell('OrphansBraked', orphansOf(due));
    if (wait !== 'Announced') return;
    const fresh = due.filter(
      ({ foundMs, sinceMs }) =>
        Math.max(foundMs, dueMsOf({ sinceMs }, cluster.policy.orphanEvictionDelayMs)) >
        (memory.announcedAtMs ?? -Infinity),
    );
    if (fresh.length > 0) this.memory = { ...memory, announcedAtMs: clocks.nowMs };
    await this.tell('WouldDeleteOrphans', orphansOf(fresh));
  }

  private async publish(wait: Wait | undefined): Promise<void> {
    const { cluster, context, problem } = this;
    const { heldSinceMs, servedAtMs, serving } = this.memory;
    const cohorts = this.tracked.cohorts.filter(({ orphans }) => orphans.length > 0);
    const unowned = this.seen.comparison.unowned.map(({ name }) => name);
    if (cohorts.length === 0 && unowned.length === 0) return withdrawPending(context.store, cluster.name);
    const pending: Pending = {
      version: 1,
      uid: cluster.uid,
      count: orphansOf(cohorts).length,
      unowned: unowned.length,
      delayMs: cluster.policy.orphanEvictionDelayMs,
      starts: cohorts.map(({ sinceMs, foundMs }) => ({ sinceMs, foundMs })),
      heldSinceMs,
      servedAtMs,
      serving,
      wait,
      problem,
    };
    await publishPending(context.store, cluster.name, pending, listingOf(cohorts, unowned));
  }

  private async send<T extends WorkRecord>(
    records: T[],
    send: (batch: T[]) => Promise<Outcome[] | undefined>,
  ): Promise<Sent<T>> {
    const hasTime = (): boolean =>
      !this.signal.aborted && performance.now() - this.startedAtMs < orphanLimits.lookBudgetMs;
    const sent = await inBatches(records, hasTime, send);
    this.more ||= sent.more;
    if (sent.failure !== undefined) this.problem ??= this.context.orphanEvents.failed(this.cluster.name, sent.failure);
    return sent;
  }

  private forget(uids: Set<string>): void {
    for (const cohort of this.tracked.cohorts) cohort.orphans = cohort.orphans.filter(({ uid }) => !uids.has(uid));
  }

  private tell(reason: Parameters<OrphanContext['orphanEvents']['tell']>[1], records: WorkRecord[]): Promise<void> {
    return this.context.orphanEvents.tell(this.cluster, reason, records, this.clocks.nowMs);
  }
}
