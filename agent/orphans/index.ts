import { createHash, randomUUID } from 'node:crypto';
import type { Msg } from 'nats';
import pMap from 'p-map';
import { type Watch, watchResource } from '../../clients/kubernetes/watch.js';
import { onReconnect } from '../../clients/nats.js';
import { describeError, repeat, sleep } from '../../clients/waiting.js';
import { appliedWorks, orphanLimits } from '../../domain/orphans/names.js';
import { type Command, commandSchema, type Outcome } from '../../domain/orphans/wire.js';
import { prefixes } from '../../domain/protocol/names.js';
import { parseWith } from '../../domain/protocol/wire.js';
import type { Agent, AgentPart } from '../agent.js';
import { Edits } from './edits.js';
import { type Applied, fetchApplied, readApplied } from './record.js';
import { digestsOf, pageOf, RecordCache } from './cache.js';
import { Tickets } from './tickets.js';

export const hubHashOf = (hubServer: string): string => createHash('sha256').update(hubServer).digest('hex');

export interface WorkAgent {
  agentId: string;
  hubServer: string;
}

export const orphanClerk = (agent: Agent, work: WorkAgent): AgentPart =>
  new Clerk(agent, work.agentId, hubHashOf(work.hubServer));

/** Reports the member's AppliedManifestWorks, and carries out the hub's commands. It decides nothing. */
class Clerk implements AgentPart {
  private readonly cache: RecordCache;
  private readonly edits: Edits;
  private readonly tickets = new Tickets();
  /** Part of the digest, and new after each outage, so that the hub looks again at an agent that is back. */
  private session = randomUUID();
  private changed = true;
  private told = { digest: '', atMs: -Infinity };

  constructor(
    private readonly agent: Agent,
    agentId: string,
    hubHash: string,
  ) {
    this.cache = new RecordCache(agentId, hubHash, () => (this.changed = true));
    this.edits = new Edits(agent.kube, this.cache);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { cluster, kube, nats, log } = this.agent;
    const watch = watchResource(kube, {
      resource: appliedWorks,
      log,
      onSynced: () => this.listed(),
      onDelete: (identity) => this.cache.remove(identity),
      onUpsert: (object) => {
        const record = readApplied(object);
        if (record) return this.cache.put(record);
        this.cache.remove(object.metadata);
        log.warn({ record: object.metadata.name }, 'skipped an AppliedManifestWork that names no work');
      },
    });
    const commands = nats.subscribe(prefixes.command + cluster, {
      callback: (error, message) => {
        if (error) return;
        this.answer(message, watch).catch((cause: unknown) =>
          log.warn({ why: describeError(cause) }, 'left a command unanswered'),
        );
      },
    });
    onReconnect(nats, () => this.renew());
    await repeat(
      'report the inventory',
      () => 200,
      () => watch.isFresh() && this.notify(),
      log,
      signal,
    );
    commands.unsubscribe();
    await watch.stop();
  }

  private renew(): void {
    this.session = randomUUID();
    this.changed = true;
  }

  private listed(): void {
    this.renew();
    const { hubHash } = this.cache;
    const ours = this.cache.report().filter(({ unowned }) => !unowned);
    if (ours.length > 0 && !ours.some(({ name }) => name.startsWith(hubHash))) {
      const advice = "no record has the hash of the hub's URL; it must be the one in the work agent's hub kubeconfig";
      this.agent.log.warn({ hubHash, records: ours.length }, advice);
    }
  }

  /** Now and then also when nothing has changed, since a notice may be lost. */
  private notify(): void {
    const due = performance.now() - this.told.atMs >= orphanLimits.noticePeriodMs;
    if (!this.changed && !due) return;
    this.changed = false;
    const { digest, contents } = digestsOf(this.cache.report(), this.session);
    const unchanged = digest === this.told.digest ? contents : undefined;
    if (unchanged && !due) return;
    this.agent.nats.publish(prefixes.inventory + this.agent.cluster, JSON.stringify({ version: 1, digest, unchanged }));
    this.told = { digest, atMs: performance.now() };
  }

  private async answer(message: Msg, watch: Watch): Promise<void> {
    const command = parseWith(commandSchema, message.data);
    if (command?.replica !== undefined && command.replica !== this.agent.replica) {
      if (command.op === 'clear') for (const target of command.targets) this.cache.noteClearedElsewhere(target);
      return;
    }
    const reply = command ? await this.perform(command, watch) : { error: 'it does not understand the command' };
    if ('error' in reply && command?.replica === undefined) await sleep(orphanLimits.refusalDelayMs);
    message.respond(JSON.stringify(reply));
  }

  private async perform(command: Command, watch: Watch): Promise<object> {
    const { cache, edits, tickets } = this;
    if (!watch.isFresh())
      return { error: `it cannot watch its records: ${watch.lastError()?.message ?? 'they are not listed yet'}` };
    switch (command.op) {
      case 'inventory': {
        const records = cache.report(command.works && (await this.fetchRecordsOf(command.works)));
        const page = pageOf(records, command.after ?? '', this.agent.nats.info?.max_payload ?? Infinity);
        return { replica: this.agent.replica, hubHash: cache.hubHash, ...digestsOf(records, this.session), ...page };
      }
      case 'ticket':
        return { ticket: tickets.issue() };
      case 'mark':
        return this.each(command, (target) => edits.mark(target));
      case 'clear':
        return this.each(command, (target) => edits.clear(target));
      case 'delete':
        if (command.hubHash !== cache.hubHash) return { error: 'its hub hash has changed since the check' };
        if (!tickets.isOwn(command.ticket)) return { error: 'the check began with another of its processes' };
        return this.each(command, (target) => edits.delete(target, () => tickets.leftMs(command.ticket)));
    }
  }

  /** A deletion rests on these, and the watch may still show one that has gone. */
  private async fetchRecordsOf(works: string[]): Promise<Applied[]> {
    const records = await pMap(this.cache.namesFor(works), (name) => fetchApplied(this.agent.kube, name), {
      concurrency: orphanLimits.callsAtOnce,
    });
    return records.filter((record) => record !== undefined);
  }

  private async each<T extends { name: string }>(
    { op, targets }: { op: string; targets: T[] },
    edit: (target: T) => Promise<Outcome>,
  ): Promise<{ outcomes: Outcome[] }> {
    const outcomes = await pMap(targets, edit, { concurrency: orphanLimits.callsAtOnce });
    const records = targets.filter((_, at) => outcomes[at]?.outcome === 'done').map(({ name }) => name);
    if (records.length > 0) this.agent.log.info({ op, records }, "carried out the hub's command");
    return { outcomes };
  }
}
