import { chmod, copyFile, mkdir, mkdtemp, open, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { homedir, hostname } from 'node:os';
import { basename, isAbsolute, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { System } from './system.js';

/** Raise it with a pinned version, so that caches filled before are filled anew. */
const GENERATION = 2;
const SCRATCH = /^fill-(\d+)-(.*)-\w{6}$/;
const TOUCH_EVERY_MS = 5000;
const ABANDONED_AFTER_MS = 120_000;

export function cacheDir(env: NodeJS.ProcessEnv, { os, arch }: System): string {
  const xdg = env.XDG_CACHE_HOME && isAbsolute(env.XDG_CACHE_HOME) ? env.XDG_CACHE_HOME : undefined;
  const root = env.ROLLCALL_CACHE_DIR || join(xdg ?? join(env.HOME || homedir(), '.cache'), 'rollcall');
  return resolve(root, `${os}-${arch}-v${GENERATION}`);
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** The scratch folders of fills in progress. Those of interrupted fills are removed. */
async function liveFills(cache: string): Promise<string[]> {
  const live = [];
  for (const entry of await readdir(cache)) {
    const [, pid, host] = SCRATCH.exec(entry) ?? [];
    const path = join(cache, entry);
    const status = pid === undefined ? undefined : await stat(path).catch(() => undefined);
    if (status === undefined) continue;
    const ownerDied = host === hostname() && !isAlive(Number(pid));
    if (!ownerDied && Date.now() - status.mtimeMs < ABANDONED_AFTER_MS) live.push(path);
    else await rm(path, { recursive: true, force: true }).catch(() => {});
  }
  return live;
}

/** The scratch folder is also the lock: a fill goes ahead when its own is the only one. */
async function takeTurn(cache: string, onWait: () => void): Promise<string> {
  for (let waited = false; ; waited = true) {
    if ((await liveFills(cache)).length === 0) {
      const scratch = await mkdtemp(join(cache, `fill-${process.pid}-${hostname()}-`));
      if ((await liveFills(cache)).length === 1) return scratch;
      await rm(scratch, { recursive: true, force: true });
    }
    if (!waited) onWait();
    await sleep(100 + Math.random() * 300);
  }
}

/** Runs `fill` with a scratch folder inside the cache, while no other process fills it. */
export async function withFillLock<T>(
  cache: string,
  onWait: () => void,
  fill: (scratch: string) => Promise<T>,
): Promise<T> {
  await mkdir(cache, { recursive: true });
  const scratch = await takeTurn(cache, onWait);
  const touch = setInterval(() => void utimes(scratch, new Date(), new Date()).catch(() => {}), TOUCH_EVERY_MS);
  try {
    return await fill(scratch);
  } finally {
    clearInterval(touch);
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Puts a program into the cache once `check` accepts it. The rename is atomic: the cache never holds half a file. */
export async function store(file: string, target: string, check: (staged: string) => Promise<void>): Promise<void> {
  // A copy, since the file may be a link to something that is not ours to move.
  const staged = join(await mkdtemp(`${file}-`), basename(target));
  await copyFile(file, staged);
  await chmod(staged, 0o755);
  await check(staged);
  const handle = await open(staged);
  await handle.sync().finally(() => handle.close());
  await rename(staged, target);
}
