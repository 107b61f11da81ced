import type { Msg, NatsConnection } from 'nats';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import type { Logger } from '../../clients/log.js';
import { onReconnect } from '../../clients/nats.js';
import { describeError, repeat } from '../../clients/waiting.js';
import { assign, type Assignment, parseAsk, shouldBeat } from '../../domain/protocol/assignment.js';
import { limits } from '../../domain/protocol/limits.js';
import { isClusterName, mayReplyTo, prefixes } from '../../domain/protocol/names.js';
import type { Member } from '../../domain/relay/member.js';
import { readCluster, type Reading } from '../../platforms/cluster.js';
import type { Part } from '../features/parts.js';
import type { Roster } from '../view/roster.js';
import type { View } from '../view/view.js';
import type { Intake } from './intake.js';

export interface AssignmentContext {
  nats: NatsConnection;
  intake: Intake;
  kube: Kube;
  reading: Reading;
  view: View;
  roster: Roster;
  isActive(): boolean;
  log: Logger;
}

const doubtEveryMs = 1_000;

/** Answers agents that ask for their assignment, and tells them when it changes. */
export class Assignments implements Part {
  private readonly told = new WeakMap<Member, string>();
  /** Uncached reads that are under way. One name takes one place, however often it asks. */
  private readonly reads = new Map<string, Promise<KubeObject | undefined>>();
  private toldAll = false;
  private doubtedAtMs = -Infinity;

  constructor(private readonly context: AssignmentContext) {}

  async run(signal: AbortSignal): Promise<void> {
    const { nats, intake, view, log } = this.context;
    const listening = intake.listen('ask', { queue: 'hub', signal }, (name, message) => {
      this.answer(name, message).catch((cause: unknown) =>
        log.debug({ why: describeError(cause) }, 'left an agent unanswered'),
      );
    });
    view.on('object', (member) => this.tell(member, 'if changed'));
    view.on('removed', ({ cluster }) => this.publish(cluster.name, assign(undefined, undefined)));
    onReconnect(nats, () => (this.toldAll = false));

    // What changed while no replica could tell it, the hub's own defaults included, is told to all.
    const tellAll = (): void => {
      if (this.context.isActive() && !this.toldAll)
        for (const member of view.members.values()) this.tell(member, 'anyway');
      this.toldAll = this.context.isActive();
    };
    const telling = repeat('tell agents their assignments', () => 500, tellAll, log, signal);
    await Promise.all([telling, listening, intake.watchBeats(signal)]);
  }

  /** An agent that missed a change of its interval is told again before its grace period ends. */
  onOverdue(name: string): void {
    this.tell(this.context.view.members.get(name), 'anyway');
  }

  private tell(member: Member | undefined, when: 'anyway' | 'if changed'): void {
    if (!member) return;
    const assignment = assign(member.cluster, member.standing);
    const fingerprint = JSON.stringify([assignment, member.cluster.rebind]);
    if (when === 'anyway' || this.told.get(member) !== fingerprint) this.publish(member.cluster.name, assignment);
    this.told.set(member, fingerprint);
  }

  private publish(name: string, assignment: Assignment): void {
    if (this.context.isActive()) this.context.nats.publish(prefixes.assignment + name, JSON.stringify(assignment));
  }

  private async answer(name: string, message: Msg): Promise<void> {
    const { view, reading, log } = this.context;
    if (!isClusterName(name) || !mayReplyTo(name, message.reply) || message.data.length > limits.beatBytes) return;
    const ask = parseAsk(message.data);
    const member = view.members.get(name);
    const clusterId = ask.clusterId ?? undefined;
    let assignment = assign(member?.cluster, member?.standing, clusterId);

    // A cache may lag, and an agent that it stops, or keeps stopped, looks dead.
    if (!shouldBeat(assignment) && (!ask.stopped || this.doubtsCache())) {
      const found = await this.read(name)?.then(
        (object) => ({ cluster: object && readCluster(reading, object) }),
        (error: unknown) => void log.debug({ why: describeError(error) }, "cannot read an agent's cluster"),
      );
      if (found) assignment = assign(found.cluster, member?.standing, clusterId);
      // No answer at all leaves the agent beating.
      else if (!ask.stopped) return;
    }
    message.respond(JSON.stringify(assignment));
  }

  /** Stopped agents ask for as long as they run, so while the watch seems well only a few are worth a read. */
  private doubtsCache(): boolean {
    if (this.context.roster.isFresh() && performance.now() - this.doubtedAtMs < doubtEveryMs) return false;
    this.doubtedAtMs = performance.now();
    return true;
  }

  /** Undefined while too many are under way. */
  private read(name: string): Promise<KubeObject | undefined> | undefined {
    const { kube, reading } = this.context;
    if (!this.reads.has(name) && this.reads.size < limits.uncachedAssignmentReads) {
      const read = kube.get({ resource: reading.platform.resource, name });
      this.reads.set(
        name,
        read.finally(() => this.reads.delete(name)),
      );
    }
    return this.reads.get(name);
  }
}
