import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SupervisedProcess, type Exit, type ProcessOptions } from '../../../sandbox/process.js';
import { built, scratchDir } from '../programs/fixtures.js';

const IDLE = 'while :; do sleep 0.05; done';

function shell(code: string, options: Partial<ProcessOptions> = {}) {
  const ready = async (self: SupervisedProcess) => (await self.logTail()).includes('up');
  const child = new SupervisedProcess({
    name: 'child',
    command: 'sh',
    args: ['-c', code],
    dir: scratchDir(),
    ready,
    ...options,
  });
  onTestFinished(() => child.kill());
  return child;
}

/** The live processes in these process groups. A zombie has ended, and only waits to be collected. */
function membersOf(groups: number[]) {
  const rows = execFileSync('ps', ['-A', '-o', 'pid=,pgid=,stat='], { encoding: 'utf8' }).trim().split('\n');
  const all = rows
    .map((row) => row.trim().split(/\s+/))
    .map(([pid, group, state]) => ({ pid: +pid!, group: +group!, state: state![0] }));
  return all.filter(({ group, state }) => groups.includes(group) && state !== 'Z');
}
const stateOf = (pid: number) => membersOf([pid]).find((member) => member.pid === pid)?.state;

async function startParent(code: string) {
  const imports = `import { startProcess } from ${built('process.js')};
    import { makeTemporaryDir } from ${built('servers/temporary-dir.js')};
    const start = (name, dir, code) => startProcess({ name, dir, command: 'sh', args: ['-c', code],
      ready: async (self) => (await self.logTail()).includes('up') });`;
  const parent = spawn(process.execPath, ['--input-type=module', '-e', imports + code], {
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void parent.kill('SIGKILL'));
  const lines = createInterface(parent.stdout)[Symbol.asyncIterator]();
  return { parent, next: async () => JSON.parse((await lines.next()).value) };
}

test('stops, starts again, and tells a crash from a stop', async () => {
  const child = shell(`trap 'exit 3' TERM; echo up; ${IDLE}`);
  const exits: Exit[] = [];
  child.onExit((exit) => exits.push(exit));
  await child.start();
  await expect(child.start()).rejects.toThrow('already running');
  expect(await child.stop()).toBe(3);
  expect(child.pid).toBeUndefined();

  await child.start();
  process.kill(child.pid!, 'SIGKILL');
  await child.exited;
  expect(exits).toEqual([
    { code: 3, signal: null, expected: true },
    { code: null, signal: 'SIGKILL', expected: false },
  ]);
  expect(readFileSync(child.logPath, 'utf8')).toBe('up\nup\n');
});

test('kills a child that ignores SIGTERM, and what that child started', async () => {
  const child = shell(`trap '' TERM; sleep 300 & echo up; ${IDLE}`, { stopTimeoutMs: 100 });
  await child.start();
  const group = child.pid!;
  expect(await child.stop()).toBeNull();
  await expect.poll(() => membersOf([group])).toEqual([]);
});

test('freezes and thaws, and stops a frozen child gracefully', async () => {
  const child = shell(`trap 'exit 0' TERM; sleep 300 & echo up; wait $!`);
  await child.start();
  child.freeze();
  await expect.poll(() => stateOf(child.pid!)).toBe('T');
  child.thaw();
  await expect.poll(() => stateOf(child.pid!)).toMatch(/[SR]/);
  child.freeze();
  expect(await child.stop()).toBe(0);
});

test('a failed start says why, and leaves nothing running', async () => {
  await expect(shell('echo bad flag >&2; exit 2').start()).rejects.toThrow(
    'child exited with code 2 during start-up. Its log ends:\nbad flag',
  );
  await expect(shell('', { command: '/no/such/program' }).start()).rejects.toThrow('/no/such/program');
  await expect(shell('', { cwd: '/no/such/folder' }).start()).rejects.toThrow('child could not be started');
  const hung = shell(IDLE, { ready: () => new Promise(() => {}), startTimeoutMs: 100 });
  await expect(hung.start()).rejects.toThrow('child was not ready in 100 ms');
  expect(hung.running).toBe(false);
});

test("keeps the user's own servers out of a child's environment", async () => {
  const theirs = ['KUBECONFIG', 'KUBERNETES_SERVICE_HOST', 'NATS_URL', 'TEMPORAL_ADDRESS', 'ROLLCALL_X', 'ETCD_NAME'];
  for (const name of theirs) vi.stubEnv(name, 'theirs');
  vi.stubEnv('UNRELATED', 'kept');
  onTestFinished(() => void vi.unstubAllEnvs());
  const child = shell(`echo ${theirs.map((name) => `$${name}`).join(' ')} $UNRELATED up; ${IDLE}`, {
    env: { NATS_URL: 'ours' },
  });
  await child.start();
  expect(await child.logTail()).toBe('ours kept up');
});

test.each(['SIGKILL', 'SIGHUP'] as const)('no process or folder is left after the parent gets %s', async (signal) => {
  const { parent, next } = await startParent(`
    const { path } = await makeTemporaryDir();
    const stubborn = await start('stubborn', path, "trap '' TERM HUP; sleep 300 & echo up; wait $!");
    const frozen = await start('frozen', path, 'echo up; exec sleep 300');
    frozen.freeze();
    console.log(JSON.stringify({ path, groups: [stubborn.pid, frozen.pid] }));`);
  const { path, groups } = await next();
  expect(membersOf(groups)).toHaveLength(5);
  process.kill(-parent.pid!, signal);
  await expect.poll(() => membersOf(groups)).toEqual([]);
  await expect.poll(() => existsSync(path)).toBe(false);
});

test('Ctrl-C reaches the parent alone, which can then stop its child', async () => {
  const { parent, next } = await startParent(`
    const child = await start('child', ${JSON.stringify(scratchDir())}, "trap 'exit 1' INT; trap 'exit 7' TERM; echo up; ${IDLE}");
    process.once('SIGINT', async () => console.log(await child.stop()));
    console.log(child.pid);`);
  await next();
  const exited = once(parent, 'exit');
  process.kill(-parent.pid!, 'SIGINT');
  expect(await next()).toBe(7);
  expect(await exited).toEqual([0, null]);
});
