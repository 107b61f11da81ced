import { randomUUID } from 'node:crypto';
import { cpSync, existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import { connect } from 'nats';
import pMap from 'p-map';
import { createLogger } from '../../clients/log.js';
import { Store } from '../../clients/store.js';
import { connectTemporal } from '../../clients/temporal.js';
import { sleep, waitFor } from '../../clients/waiting.js';
import { clusterWorkflowId, fleetWorkflowId, taskQueue } from '../../domain/protocol/names.js';
import { newFleet } from '../../domain/eviction/permits.js';
import type { SupervisedProcess } from '../../sandbox/process.js';
import { probe } from '../../sandbox/servers/server.js';
import { startChild } from '../child.js';
import type { Flooder } from '../load/flooder.js';
import { sendBadSignals } from './bad-signals.js';
import { canaryOf } from './healing.js';
import type { Scene } from './mishaps.js';
import type { ChaosNats } from './nats.js';
import type { Upset } from './schedule.js';

/** Brings an upset about, and gives the evidence that it happened. Without such evidence it throws. */
type Cause = () => Promise<string>;

/** Longer than the grace period. */
const lastsMs = 20_000;
const floodPerSecond = 2_500;
const log = createLogger({ level: 'silent', format: 'json' });

const secondsSince = (atMs: number): number => Math.round((Date.now() - atMs) / 1000);
/** For a server that has only just started. */
const patiently = <T>(what: string, attempt: () => Promise<T>): Promise<T> =>
  waitFor(what, attempt, log, AbortSignal.timeout(60_000));

/** Called a round ahead, since a restore needs its copy. */
export async function prepare(upset: Upset, scene: Scene): Promise<Cause> {
  switch (upset) {
    case 'old-stream':
      return oldStream(scene);
    case 'old-database':
      return oldDatabase(scene);
    case 'bad-signals':
      return () => badSignals(scene);
    case 'isolated-node':
      return () => isolateLeader(scene);
    case 'flood':
      return () => flood(scene);
  }
}

/** Copies servers' files at one instant, as a snapshot of a disk does. Gives the function that puts the copies back. */
async function backUp(servers: SupervisedProcess[], paths: string[]): Promise<() => Promise<void>> {
  const copyOf = (path: string): string => `${path}.copy`;
  for (const server of servers) server.freeze();
  // The signal takes a moment to reach every thread.
  await sleep(100);
  for (const path of paths.filter(existsSync)) cpSync(path, copyOf(path), { recursive: true });
  for (const server of servers) server.thaw();

  return async () => {
    await Promise.all(servers.map((server) => server.kill()));
    for (const path of paths) {
      await rm(path, { recursive: true, force: true });
      if (existsSync(copyOf(path))) await rename(copyOf(path), path);
    }
    await Promise.all(servers.map((server) => server.start()));
  };
}

async function withStore<T>(nats: ChaosNats, work: (store: Store) => Promise<T>): Promise<T> {
  async function attempt(): Promise<T> {
    const connection = await connect({ servers: (await nats.leader()).url });
    return Store.open(connection)
      .then(work)
      .finally(() => connection.close());
  }
  return patiently('the beat store', attempt);
}

async function oldStream({ rig: { nats } }: Scene): Promise<Cause> {
  const restore = await backUp(
    nats.servers.map(({ process }) => process),
    nats.servers.map(({ storeDir }) => storeDir),
  );
  const copiedAtMs = Date.now();
  return async () => {
    const marker = `rollcall.v1.hub.marker.${randomUUID()}`;
    await withStore(nats, (store) => store.put(marker, ''));
    const ageS = secondsSince(copiedAtMs);
    await restore();
    if (await withStore(nats, (store) => store.last(marker))) throw new Error('the stream did not go back');
    return `the copy was ${ageS} s old, and a message that was stored since is gone`;
  };
}

async function withTemporal<T>({ rig: { temporal } }: Scene, work: (client: Client) => Promise<T>): Promise<T> {
  const settings = { temporalAddress: temporal.address, temporalNamespace: temporal.namespace };
  const client = await patiently('Temporal', () => connectTemporal(settings));
  return work(client).finally(() => client.connection.close());
}

async function oldDatabase(scene: Scene): Promise<Cause> {
  const { process, dbFile } = scene.rig.temporal;
  const restore = await backUp([process], [dbFile, `${dbFile}-wal`, `${dbFile}-shm`]);
  const copiedAtMs = Date.now();
  return async () => {
    const workflowId = `marker-${randomUUID()}`;
    await withTemporal(scene, ({ workflow }) => workflow.start('marker', { workflowId, taskQueue: 'marker' }));
    const ageS = secondsSince(copiedAtMs);
    await restore();
    const found = await withTemporal(scene, ({ workflow }) => workflow.getHandle(workflowId).describe()).catch(
      (error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
      },
    );
    if (found) throw new Error("Temporal's database did not go back");
    return `the copy was ${ageS} s old, and a workflow that was started since is gone`;
  };
}

/** The two workflows that the check of healing needs get every bad signal, and the others a few each. */
const badSignals = (scene: Scene): Promise<string> =>
  withTemporal(scene, async (client) => {
    // The hub starts it only when an eviction is first due.
    await client.workflow.start('fleet', {
      workflowId: fleetWorkflowId,
      taskQueue,
      args: [newFleet],
      workflowIdConflictPolicy: 'USE_EXISTING',
    });
    const all = { part: 0, parts: 1 };
    const toFleet = await sendBadSignals(client, fleetWorkflowId, all);
    const toEach = await pMap(
      scene.members,
      (member, part) =>
        sendBadSignals(
          client,
          clusterWorkflowId(member.traits.name),
          member === canaryOf(scene) ? all : { part, parts: 29 },
        ),
      { concurrency: 4 },
    );
    const toClusters = toEach.reduce((sum, count) => sum + count, 0);
    const taken = `Temporal took ${toClusters} for clusters' workflows, and ${toFleet} for ${fleetWorkflowId}`;
    if (toClusters === 0 || toFleet === 0) throw new Error(taken);
    return taken;
  });

/** The node keeps its clients and takes new ones. */
async function isolateLeader({ rig: { nats } }: Scene): Promise<string> {
  const server = await nats.leader();
  const { name } = server.process;
  for (const route of nats.routesOf(server)) route.cut();
  try {
    const others = nats.servers.filter((other) => other !== server);
    const [successor] = await Promise.all([nats.leader(others), sleep(lastsMs)]);
    const { routes } = JSON.parse(await probe(`${server.monitorUrl}/varz`)) as { routes: number };
    if (routes !== 0) throw new Error(`${name} kept ${routes} routes`);
    return `${name} had no route, and ${successor.process.name} took the lead`;
  } finally {
    for (const route of nats.routesOf(server)) route.heal();
  }
}

/** In the name of the canary, which is well, so that the flood's beats are true. */
async function flood(scene: Scene): Promise<string> {
  const { nats, hubUrls } = scene.rig;
  const { port } = await nats.leader();
  const cluster = canaryOf(scene).traits.name;
  const kinds = ['beat', 'ask'] as const;
  const flooder = startChild<Flooder>(new URL('../load/flooder.js', import.meta.url));
  const rates = await Promise.all(
    kinds.map((kind) => flooder.call('flood', { port, kind, cluster, perSecond: floodPerSecond, forMs: lastsMs })),
  ).finally(() => flooder.stop());

  const metrics = (await Promise.all(hubUrls.map(async (url) => (await fetch(`${url}/metrics`)).text()))).join();
  const unnamed = kinds.find(
    (kind) => !metrics.includes(`rollcall_flooding{cluster="${cluster}",subject="${kind}"} 1`),
  );
  if (unnamed) throw new Error(`no replica named the sender of the flood of ${unnamed}s`);
  return `${kinds.map((kind, at) => `${Math.round(rates[at] ?? 0)} ${kind}s`).join(' and ')} a second, and the hub named their sender`;
}
