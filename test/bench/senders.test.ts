import { fileURLToPath } from 'node:url';
import { connect } from 'nats';
import { expect, onTestFinished, test } from 'vitest';
import { startChild } from '../../bench/child.js';
import type { Agents } from '../../bench/load/agents.js';
import { Store } from '../../clients/store.js';
import type { Assignment } from '../../domain/protocol/assignment.js';
import { prefixes } from '../../domain/protocol/names.js';
import { startNats } from '../../sandbox/servers/nats.js';
import { makeTemporaryDir } from '../../sandbox/servers/temporary-dir.js';

/** The kinds of message that one agent sends until it has beaten three times. */
async function messagesOf(lean: boolean): Promise<string[]> {
  const dir = await makeTemporaryDir();
  const server = await startNats({ dir: dir.path });
  const nats = await connect({ servers: server.url });
  const agents = startChild<Agents>(new URL('../../dist/bench/load/agents.js', import.meta.url));
  onTestFinished(async () => {
    await Promise.all([agents.stop(), nats.close()]);
    await server.stop();
    await dir.remove();
  });
  await (await Store.open(nats)).ensure(1);

  const seen: string[] = [];
  const accepted: Assignment = { version: 1, status: 'accepted', intervalMs: 200, gracePeriodMs: 10_000 };
  for (const prefix of [prefixes.beat, prefixes.ask]) {
    nats.subscribe(`${prefix}>`, {
      callback(_, message) {
        const body = message.string().replace(/"sentAt":"[\d\-T:.]{23}Z"/, 'sentAt');
        seen.push(`${message.subject} ${body} ${message.reply ? 'wants a reply' : 'wants none'}`);
        if (prefix === prefixes.ask) message.respond(JSON.stringify(accepted));
      },
    });
  }
  await nats.flush();

  const buildDir = fileURLToPath(new URL('../..', import.meta.url));
  await agents.call('configure', { natsUrl: server.url, intervalMs: 200, lean, buildDir });
  await agents.call('start', ['c-1'], 0);
  const patiently = { timeout: 30_000 };
  await expect.poll(() => seen.filter((line) => line.startsWith(prefixes.beat)).length, patiently).toBeGreaterThan(2);
  await expect.poll(() => agents.call('settled'), patiently).toBe(1);
  return [...new Set(seen)].sort();
}

test("a large fleet's lean agents send what the real agent sends", { timeout: 120_000 }, async () => {
  expect(await messagesOf(true)).toEqual(await messagesOf(false));
});
