import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { NatsConnection } from 'nats';
import pino from 'pino';
import { afterAll } from 'vitest';
import { startNats, startNatsCluster, type NatsClusterOptions, type NatsOptions } from '../../sandbox/servers/nats.js';
import { makeTemporaryDir } from '../../sandbox/servers/temporary-dir.js';

/** A folder for the file's tests, and NATS servers that end with them. */
export async function useFolder() {
  const folder = await makeTemporaryDir();
  const endings: (() => unknown)[] = [];
  afterAll(async () => {
    for (const end of endings.reverse()) await end();
    await folder.remove();
  });
  const fresh = () => mkdtempSync(join(folder.path, 'case-'));
  return {
    fresh,
    atEnd: (end: () => unknown) => void endings.push(end),
    async nats(options: Omit<NatsOptions, 'dir'>) {
      const server = await startNats({ ...options, dir: fresh() });
      endings.push(server.stop);
      return server;
    },
    async natsCluster(options: Omit<NatsClusterOptions, 'dir'>) {
      const cluster = await startNatsCluster({ ...options, dir: fresh() });
      endings.push(cluster.stop);
      return cluster;
    },
  };
}

export function recordingLog() {
  const lines: string[] = [];
  return { log: pino({}, { write: (line) => void lines.push(line) }), text: () => lines.join('') };
}

/** Whether the server's version is this one or a later. */
export const isAtLeast = (nats: NatsConnection, version: string) =>
  nats.info!.version.localeCompare(version, 'en', { numeric: true }) >= 0;
