import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface TemporaryDir {
  path: string;
  remove(): Promise<void>;
}

/** Its input closes however the parent ends. The pause lets the servers' watchdogs end them first. */
const JANITOR = 'read -r _; sleep 1; rm -rf -- "$1"';

/** A folder that goes away with this process, even on SIGKILL. etcd alone puts over 100 MB in one. */
export async function makeTemporaryDir(): Promise<TemporaryDir> {
  const path = await mkdtemp(join(tmpdir(), 'rollcall-'));
  const janitor = spawn('/bin/sh', ['-c', JANITOR, 'janitor', path], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  await once(janitor, 'spawn');
  const exited = once(janitor, 'exit');
  janitor.unref();
  (janitor.stdin as Socket).unref();

  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 5 });
      janitor.ref();
      janitor.kill('SIGKILL');
      await exited;
    },
  };
}
