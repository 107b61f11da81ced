import { expect, test } from 'vitest';
import { startNats } from '../../../sandbox/servers/nats.js';
import { allOrNone } from '../../../sandbox/servers/server.js';
import { scratchDir } from '../programs/fixtures.js';

test('when one server fails to start, the others are stopped', async () => {
  const good = startNats({ dir: scratchDir() });
  const bad = startNats({ dir: scratchDir(), config: 'no_such_field: 1' });
  await expect(allOrNone([good, bad])).rejects.toThrow('no_such_field');
  expect((await good).process.running).toBe(false);
});
