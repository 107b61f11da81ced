import { existsSync, readFileSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { decodeText } from '../../domain/text/decode.js';
import { SettingError } from '../settings/errors.js';

/** How commands find an embedded hub's servers: it notes their ports in its data directory. */

const port = z.int().min(1).max(65_535);
const portsSchema = z.object({ nats: port, temporal: port, temporalUi: port });
export type EmbeddedPorts = z.infer<typeof portsSchema>;

const portsFile = (dataDir: string): string => join(dataDir, 'ports.json');

export const hasPorts = (dataDir: string): boolean => existsSync(portsFile(dataDir));

export function readPorts(dataDir: string): EmbeddedPorts {
  const path = portsFile(dataDir);
  try {
    return portsSchema.parse(JSON.parse(decodeText(readFileSync(path))));
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const start = `rollcall hub --embedded --data-dir ${dataDir}`;
    if (code === 'ENOENT') throw new SettingError(`No embedded hub has run in ${dataDir}. Start one: ${start}`);
    if (code) throw new SettingError(`Cannot read ${path}`, { cause });
    throw new SettingError(`${path} is damaged. Delete it, and restart the embedded hub and its agents.`);
  }
}

export async function writePorts(dataDir: string, ports: EmbeddedPorts): Promise<void> {
  const path = portsFile(dataDir);
  await writeFile(`${path}.new`, `${JSON.stringify(ports)}\n`, { flush: true });
  await rename(`${path}.new`, path);
}

/** The settings that lead to the embedded servers. None without a data directory. */
export function embeddedAddresses({ dataDir }: { dataDir?: string }): { natsUrl?: string; temporalAddress?: string } {
  if (dataDir === undefined) return {};
  const { nats, temporal } = readPorts(dataDir);
  return { natsUrl: `nats://127.0.0.1:${nats}`, temporalAddress: `127.0.0.1:${temporal}` };
}
