import { ErrorCode, type NatsConnection } from 'nats';
import type { z } from 'zod';
import { hasNatsCode } from '../../clients/nats-errors.js';
import { orphanLimits } from '../../domain/orphans/names.js';
import type { Inventory } from '../../domain/orphans/records.js';
import {
  type Command,
  type Outcome,
  outcomesSchema,
  type Page,
  pageSchema,
  refusalSchema,
  ticketSchema,
} from '../../domain/orphans/wire.js';
import { prefixes } from '../../domain/protocol/names.js';
import { parseWith } from '../../domain/protocol/wire.js';
import { cleanText } from '../../domain/text/text.js';

/** No agent that handles orphans is connected for this cluster. */
export class AgentAway extends Error {
  override name = 'AgentAway';
}

export class AgentFailed extends Error {
  override name = 'AgentFailed';
}

/** The hub's end of one agent's commands. Whatever is not a whole, well-formed answer throws. */
export class AgentLink {
  /** The agent's replica that answered first. It gets every later command, so pages, tickets and writes are of one. */
  private replica?: string;

  constructor(
    private readonly nats: NatsConnection,
    private readonly cluster: string,
    /** Called before a second page is read. */
    private readonly takeTurn: () => Promise<void>,
  ) {}

  /** The digest is the first page's, so a change while the rest is read shows as a newer one. */
  async inventory(works?: string[]): Promise<Inventory & Pick<Page, 'digest' | 'contents'>> {
    const first = await this.ask({ version: 1, op: 'inventory', works }, pageSchema);
    const { hubHash, digest, contents, records } = first;
    this.replica = first.replica;
    if (first.more) await this.takeTurn();
    const endMs = performance.now() + orphanLimits.inventoryWithinMs;
    for (let page = first; page.more;) {
      if (performance.now() > endMs) throw new AgentFailed('the agent is too slow to send its inventory');
      page = await this.ask({ version: 1, op: 'inventory', after: records.at(-1)?.name, works }, pageSchema);
      if (page.hubHash !== hubHash || (page.more && page.records.length === 0))
        throw new AgentFailed("the pages of the agent's inventory do not fit together");
      records.push(...page.records);
      if (records.length > orphanLimits.records)
        throw new AgentFailed(`the cluster has more than ${orphanLimits.records} records`);
    }
    return { hubHash, digest, contents, records };
  }

  async ticket(): Promise<string> {
    return (await this.ask({ version: 1, op: 'ticket' }, ticketSchema)).ticket;
  }

  async edit(command: Extract<Command, { targets: unknown }>): Promise<Outcome[]> {
    return command.targets.length === 0 ? [] : (await this.ask(command, outcomesSchema)).outcomes;
  }

  private async ask<T>(command: Command, schema: z.ZodType<T>): Promise<T> {
    const options = { timeout: orphanLimits.commandTimeoutMs };
    const { data } = await this.nats
      .request(prefixes.command + this.cluster, JSON.stringify({ ...command, replica: this.replica }), options)
      .catch((cause: unknown) => {
        if (hasNatsCode(cause, ErrorCode.NoResponders))
          throw new AgentAway('the agent is not connected, or has no --work-agent-id');
        throw new AgentFailed('the agent did not answer', { cause });
      });
    const answer = parseWith(schema, data);
    if (answer !== undefined) return answer;
    const refusal = parseWith(refusalSchema, data);
    throw new AgentFailed(
      refusal ? `the agent says: ${cleanText(refusal.error, 400)}` : "the agent's answer is unreadable",
    );
  }
}
