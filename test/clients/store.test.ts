import { describe, it } from 'vitest';
import { storeConfig } from '../../clients/store-config.js';
import { Misconfigured } from '../../clients/waiting.js';
import { readSnapshot } from '../../reports/status/snapshot.js';
import { freePort } from '../../sandbox/ports.js';
import { useFolder } from '../security/folder.js';
import { openStore, storeAndRead } from './stores.js';

const folder = await useFolder();
const mebibyte = 1024 * 1024;

async function inAccount(limits: string, serverLimits = '') {
  const config = `
    jetstream: { store_dir: "${folder.fresh()}", limits: { ${serverLimits} } }
    accounts: { hosted: { jetstream: { ${limits} }, users: [{ user: hub, password: p }] } }
    no_auth_user: hub`;
  return openStore(folder, { natsUrl: (await folder.nats({ config, jetstream: false })).url });
}

describe('in an account with limits', () => {
  it('takes a quarter where a size is demanded, and then drops no last beat', async ({ expect }) => {
    const store = await inAccount('max_file: 40MB, max_mem: 0, max_bytes_required: true');
    expect(await store.complaints()).toEqual([]);
    await store.ensure('auto');
    expect((await store.streamInfo())?.config).toMatchObject({ max_bytes: 10 * mebibyte, discard: 'new' });
    expect([await storeAndRead(store, 3), await storeAndRead(store, 3)]).toEqual([3, 3]);
    expect(await store.complaints()).toEqual([]);
  });

  it('reads a whole fleet where requests must be small', async ({ expect }) => {
    const store = await inAccount(
      'max_file: -1',
      'max_request_batch: 100, max_ack_pending: 10, duplicate_window: "5s"',
    );
    await store.ensure('auto');
    expect(await storeAndRead(store, 450)).toBe(450);
    expect((await readSnapshot(store))?.bySubject.size).toBe(450);
  });

  it('stops at once where no stream can be made, as doctor foretells', async ({ expect }) => {
    const store = await inAccount('max_file: -1, max_streams: 1');
    await store.manager.streams.add({ name: 'OTHER' });
    expect(await store.complaints()).toMatchObject([{ result: 'failed', message: expect.stringContaining('no room') }]);
    await expect(store.ensure('auto')).rejects.toThrow(Misconfigured);
    await expect(store.ensure('auto')).rejects.toThrow(/maximum number of streams.*Raise the account's/);
  });

  it('doctor fails where no consumer is left', async ({ expect }) => {
    const store = await inAccount('max_file: -1, max_consumers: 1');
    await store.ensure('auto');
    await store.openFeed(new AbortController().signal, () => undefined);
    expect(await store.complaints()).toMatchObject([{ result: 'failed', fix: expect.stringContaining('4 consumers') }]);
  });
});

describe('a stream that was made by hand', async () => {
  const store = await openStore(folder, { natsUrl: (await folder.nats({})).url });
  async function make(config: object) {
    for (const name of await store.manager.streams.names().next()) await store.manager.streams.delete(name);
    await store.manager.streams.add({ ...storeConfig, ...config });
  }

  it.for([
    [{ retention: 'interest' }, 'limits retention, not interest'],
    [{ retention: 'workqueue' }, 'limits retention, not workqueue'],
    [{ no_ack: true }, 'acknowledgements on'],
    [{ discard: 'new', discard_new_per_subject: true }, 'discard_new_per_subject off'],
    [{ max_msg_size: 256 }, 'room for messages'],
    [{ max_age: 60e9, max_msgs_per_subject: 2 }, 'one message a subject; no limit on age or count'],
  ] as const)('with %j stops the hub and fails doctor', async ([config, need], { expect }) => {
    await make(config);
    await expect(store.ensure('auto')).rejects.toThrow(need);
    expect(await store.complaints()).toMatchObject([{ result: 'failed', fix: expect.stringContaining(need) }]);
  });

  it.for([
    [{ storage: 'memory' }, 'in memory'],
    [{ max_bytes: mebibyte }, 'drops its oldest'],
    [{ deny_delete: true }, 'denies deletes'],
    [{ allow_rollup_hdrs: true }, 'any agent can empty it'],
    [{ max_msg_size: 4096 }, 'over 4096 bytes'],
  ] as const)('with %j is used, with a warning', async ([config, risk], { expect }) => {
    await make(config);
    await store.ensure('auto');
    expect(await store.complaints()).toMatchObject([{ result: 'warning', message: expect.stringContaining(risk) }]);
  });

  it('under another name is named', async ({ expect }) => {
    await make({ name: 'MINE', subjects: ['rollcall.>'] });
    await expect(store.ensure('auto')).rejects.toThrow(/Another stream takes the subjects/);
    expect(await store.complaints()).toMatchObject([{ result: 'failed', message: expect.stringContaining('MINE') }]);
  });
});

it('on a leaf node, uses the domain upstream, and asks for it', async ({ expect }) => {
  const port = await freePort();
  const upstream = `jetstream: { store_dir: "${folder.fresh()}", domain: core }\nleafnodes: { listen: "127.0.0.1:${port}" }`;
  await folder.nats({ config: upstream, jetstream: false });
  const config = `leafnodes: { remotes: [{ url: "nats://127.0.0.1:${port}" }] }`;
  const { url: natsUrl } = await folder.nats({ config, jetstream: false });

  await Promise.all([
    expect(openStore(folder, { natsUrl })).rejects.toThrow(/On a leaf node, set natsDomain/),
    expect(openStore(folder, { natsUrl, natsDomain: 'cor' })).rejects.toThrow(/in the domain cor: check natsDomain/),
  ]);
  const store = await openStore(folder, { natsUrl, natsDomain: 'core' });
  await store.ensure('auto');
  expect(await storeAndRead(store, 3)).toBe(3);
  expect(await store.complaints()).toEqual([]);
});

it('doctor fails when the servers in natsUrl are not one cluster', async ({ expect }) => {
  const servers = await Promise.all([folder.nats({}), folder.nats({})]);
  const store = await openStore(folder, { natsUrl: servers.map(({ url }) => url).join() });
  await store.ensure('auto');
  expect(await store.complaints()).toMatchObject([
    { result: 'failed', message: expect.stringContaining('one stream') },
  ]);
});
