import { exec } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { connect } from 'nats';
import { expect, it } from 'vitest';
import { Store } from '../../clients/store.js';
import { parseReport } from '../../domain/liveness/beat.js';
import { useFolder } from '../security/folder.js';

const folder = await useFolder();

it('each one-liner that the docs call tested stores a healthy beat', async () => {
  const { url, port } = await folder.nats({});
  const hub = await connect({ servers: url });
  folder.atEnd(() => hub.close());
  const store = await Store.open(hub);
  await store.ensure(1);

  const lines = readFileSync('docs/agents.md', 'utf8').match(/(?<=```sh tested\n).*4222.*/g)!;
  expect(lines).toHaveLength(2);
  for (const [index, line] of lines.entries()) {
    await promisify(exec)(line.replace('4222', String(port)).replace('edge-1', `edge.${index}`));
    await expect
      .poll(async () => parseReport((await store.last(`rollcall.v1.beat.edge.${index}`))!.data).healthy)
      .toBe(true);
  }
});
