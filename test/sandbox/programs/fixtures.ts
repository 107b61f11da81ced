import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { findOnPath } from '../../../sandbox/programs/executable.js';

export const linux = { os: 'linux', arch: 'amd64' };

export function scratchDir() {
  const dir = mkdtempSync(join(tmpdir(), 'rollcall test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export const script = (body: string) => `#!/bin/sh\n${body}\n`;
export const printing = (text: string) => script(`echo '${text}'`);
export const outputOf = (path: string) => execFileSync(path, { encoding: 'utf8' }).trim();
export const digest = (data: string | Buffer, algorithm = 'sha256') => createHash(algorithm).update(data).digest('hex');

export function writeProgram(path: string, content: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode: 0o755 });
  return path;
}

export function tarball(files: Record<string, string>) {
  const dir = scratchDir();
  for (const [path, content] of Object.entries(files)) writeProgram(join(dir, path), content);
  return execFileSync('tar', ['-czf', '-', ...Object.keys(files)], { cwd: dir });
}

type Served = string | Buffer | ((response: ServerResponse) => void);

export async function fileServer() {
  const files = new Map<string, Served>();
  const requests: string[] = [];
  const server = createServer((request, response) => {
    const path = request.url!.slice(1).replace(/^\.\//, '');
    requests.push(path);
    const file = files.get(path);
    if (typeof file === 'function') file(response);
    else response.writeHead(file === undefined ? 404 : 200, { 'content-length': file?.length ?? 0 }).end(file);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, files, requests };
}

/** A machine with an empty cache, only the given tools on PATH, and a local server in place of the makers' sites. */
export async function bareMachine(tools = ['tar', 'gzip']) {
  const dir = scratchDir();
  const [bin, cache] = [join(dir, 'bin'), join(dir, 'cache')];
  mkdirSync(bin);
  for (const tool of tools) {
    const path = findOnPath(tool, process.env);
    if (path) symlinkSync(path, join(bin, tool));
  }
  const site = await fileServer();
  const env: NodeJS.ProcessEnv = { PATH: bin, HOME: dir, ROLLCALL_CACHE_DIR: cache, ROLLCALL_BIN_MIRROR: site.url };
  const progress: string[] = [];
  const options = { env, system: linux, onProgress: (line: string) => void progress.push(line) };
  const cached = () => readdirSync(cache).flatMap((system) => readdirSync(join(cache, system)));
  return { dir, bin, cache, env, site, progress, options, cached };
}

export const TEMPORAL_RELEASE = 'github.com/temporalio/cli/releases/download/v1.7.0';
export const TEMPORAL_FILE = 'temporal_cli_1.7.0_linux_amd64.tar.gz';

export function publishTemporal(files: Map<string, Served>, program = printing('temporal 1.7.0 from its makers')) {
  const archive = tarball({ temporal: program });
  files.set(`${TEMPORAL_RELEASE}/${TEMPORAL_FILE}`, archive);
  files.set(
    `${TEMPORAL_RELEASE}/checksums.txt`,
    `${digest('other')}  other.zip\n${digest(archive)}  ${TEMPORAL_FILE}\n`,
  );
  return archive;
}

/** The compiled module, for a script that runs in a process of its own. `npm test` builds it first. */
export const built = (path: string) => JSON.stringify(new URL(`../../../dist/sandbox/${path}`, import.meta.url).href);
