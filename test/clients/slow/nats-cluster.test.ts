import { describe, it, vi } from 'vitest';
import { JournalStream } from '../../../clients/journal.js';
import { systemClock } from '../../../clients/clock.js';
import { storeConfig } from '../../../clients/store-config.js';
import { journalSubjects } from '../../../domain/journal/records.js';
import { prefixes } from '../../../domain/protocol/names.js';
import { startHeartbeat } from '../../../library/index.js';
import { startLoneNatsNode } from '../../../sandbox/servers/nats.js';
import { Follower } from '../../../workers/view/follower.js';
import { recordingLog, useFolder } from '../../security/folder.js';
import { makeOperator } from '../../security/operator.js';
import { save } from '../../security/pki.js';
import { openStore, storeAndRead } from '../stores.js';

const folder = await useFolder();
const eventually = <T>(work: () => Promise<T>) => vi.waitFor(work, { timeout: 60_000, interval: 250 });

describe.concurrent('a NATS cluster that advertises no peers', () => {
  it('gets three copies, and doctor tells how to mend one copy', async ({ expect }) => {
    const { servers } = await folder.natsCluster({ size: 3, advertise: false });
    const store = await openStore(folder, { natsUrl: servers[0]!.url });
    expect(store.connection.info?.connect_urls).toBeUndefined();
    await eventually(() => store.ensure('auto'));
    expect((await store.streamInfo())?.config.num_replicas).toBe(3);

    await store.manager.streams.delete(storeConfig.name);
    await eventually(() => store.ensure(1));
    await eventually(() => store.put(`${prefixes.beat}kept`, ''));
    await expect
      .poll(store.complaints)
      .toMatchObject([{ result: 'warning', fix: expect.stringContaining('nats stream edit ROLLCALL --replicas 3') }]);
    await store.manager.streams.update(storeConfig.name, { num_replicas: 3 });
    await expect.poll(store.complaints).toEqual([]);
    await expect.poll(() => store.last(`${prefixes.beat}kept`)).toBeDefined();
  });

  it('serves an account that has only a tier of three replicas', async ({ expect }) => {
    const tier = { disk_storage: 2 ** 30, streams: 2, consumer: 10, max_bytes_required: true };
    const operator = makeOperator({ tiered_limits: { R3: tier } });
    const { url } = await folder.natsCluster({ size: 3, advertise: false, config: operator.config });
    const natsCreds = save(folder.fresh(), 'creds', operator.creds());
    const store = await eventually(() => openStore(folder, { natsUrl: url, natsCreds }));
    await eventually(() => store.ensure('auto'));
    await expect.poll(() => storeAndRead(store, 3)).toBe(3);
    const journal = new JournalStream(store);
    await eventually(() => journal.ensure(60_000));
    await expect.poll(() => journal.read(journalSubjects.all, 'all')).toMatchObject({ written: [] });
  });

  it('loses every client from a node that cannot join the others', async ({ expect }) => {
    const [cluster, lone] = await Promise.all([
      folder.natsCluster({ size: 2, advertise: false }),
      startLoneNatsNode({ dir: folder.fresh() }),
    ]);
    folder.atEnd(lone.stop);
    const natsUrl = `${lone.url},${cluster.url}`;
    const first = await openStore(folder, { natsUrl });
    await eventually(() => first.ensure('auto'));
    expect(first.connection.getServer()).not.toContain(String(lone.port));
    await expect
      .poll(first.complaints)
      .toContainEqual(expect.objectContaining({ names: [expect.stringContaining(lone.url)] }));

    // Each of these picks its first node by chance.
    const agents = await Promise.all(
      Array.from({ length: 20 }, (_, index) => startHeartbeat({ cluster: `c${index}`, natsUrl, intervalMs: 500 })),
    );
    folder.atEnd(() => Promise.all(agents.map((agent) => agent.stop())));
    await expect.poll(() => agents.filter(({ problem }) => problem).length).toBe(0);

    // A replica that is running when it lands there.
    while (!first.connection.getServer().endsWith(`:${lone.port}`)) {
      await first.connection.reconnect();
      await eventually(() => first.connection.rtt());
    }
    const stop = new AbortController();
    folder.atEnd(() => stop.abort());
    const options = { streamReplicas: 'auto', onRestart() {}, onMessage() {} } as const;
    const follower = new Follower(first, systemClock, options, recordingLog().log);
    void follower.run(stop.signal);
    await expect.poll(() => follower.nowMs()).toBeDefined();
  });
});
