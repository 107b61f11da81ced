import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cacheDir } from '../../../sandbox/programs/cache.js';
import { findPrograms, MissingProgramsError } from '../../../sandbox/programs/find.js';
import {
  bareMachine,
  built,
  linux,
  outputOf,
  printing,
  publishTemporal,
  script,
  TEMPORAL_FILE,
  TEMPORAL_RELEASE,
  writeProgram,
} from './fixtures.js';

const ARCHIVE = `${TEMPORAL_RELEASE}/${TEMPORAL_FILE}`;

function fillInAnotherProcess(env: NodeJS.ProcessEnv) {
  const code = `import { findPrograms } from ${built('programs/find.js')};
    await findPrograms(['temporal'], { system: ${JSON.stringify(linux)}, onProgress: console.log });`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', code], { env });
  onTestFinished(() => void child.kill('SIGKILL'));
  const filler = { child, output: '', exited: once(child, 'exit') };
  child.stdout.on('data', (chunk) => (filler.output += chunk));
  return filler;
}

test('prefers the variable, then PATH, then the cache, then a fetch', async () => {
  const { dir, bin, env, site, options, progress } = await bareMachine();
  publishTemporal(site.files);
  env.ROLLCALL_BIN_TEMPORAL = writeProgram(join(dir, 'mine'), printing('variable'));
  writeProgram(join(bin, 'temporal'), printing('PATH'));
  const inCache = writeProgram(join(cacheDir(env, linux), 'temporal'), printing('cache'));
  const origin = async () => outputOf((await findPrograms(['temporal'], options)).temporal);

  expect(await origin()).toBe('variable');
  env.ROLLCALL_BIN_TEMPORAL = '';
  expect(await origin()).toBe('PATH');
  rmSync(join(bin, 'temporal'));
  expect(await origin()).toBe('cache');
  expect([...site.requests, ...progress]).toEqual([]);
  rmSync(inCache);
  expect(await origin()).toContain('from its makers');
});

test.each([
  [{ ROLLCALL_CACHE_DIR: '/c', XDG_CACHE_HOME: '/x' }, '/c/'],
  [{ XDG_CACHE_HOME: '/x' }, '/x/rollcall/'],
  [{ ROLLCALL_CACHE_DIR: '', XDG_CACHE_HOME: 'relative' }, '/h/.cache/rollcall/'],
])('with %j the cache is under %s', (env, root) => {
  expect(cacheDir({ HOME: '/h', ...env }, linux)).toMatch(new RegExp(`^${root}linux-amd64-v\\d+$`));
});

test.each([
  ['3.3.25', false],
  ['3.4.0', true],
  ['3.10.1', true],
  ['0.0.0-dev', true],
])('etcd %s on PATH is used: %s', async (version, used) => {
  const { bin, env, options, progress } = await bareMachine();
  const onPath = writeProgram(join(bin, 'etcd'), printing(`etcd Version: ${version}`));
  const inCache = writeProgram(join(cacheDir(env, linux), 'etcd'), printing('cache'));
  expect(await findPrograms(['etcd'], options)).toEqual({ etcd: used ? onPath : inCache });
  expect(progress).toEqual(used ? [] : [`Passing over ${onPath}, which is version 3.3, and 3.4 or later is needed`]);
});

test('names a variable that cannot be used, and fetches nothing', async () => {
  const { dir, env, site, options } = await bareMachine();
  writeFileSync(join(dir, 'text'), '');
  const cases: [string, string, string][] = [
    ['ROLLCALL_BIN_ETCD', `${dir}/none`, `ROLLCALL_BIN_ETCD is "${dir}/none", which does not exist`],
    ['ROLLCALL_BIN_ETCD', dir, 'which is not a file'],
    ['ROLLCALL_BIN_ETCD', `${dir}/text`, 'which is not executable'],
    ['ROLLCALL_BIN_NATS', 'x', 'Did you mean ROLLCALL_BIN_NATS_SERVER?'],
    ['ROLLCALL_BIN_TEMPORL', 'x', 'Did you mean ROLLCALL_BIN_TEMPORAL?'],
    ['ROLLCALL_BIN_MIRROR', '127.0.0.1:1', 'ROLLCALL_BIN_MIRROR is "127.0.0.1:1", which is not an http'],
    ['ROLLCALL_CACHE_DIR', `${dir}/text`, 'Set ROLLCALL_CACHE_DIR to a writable folder'],
  ];
  for (const [name, value, message] of cases) {
    const found = findPrograms(['temporal', 'etcd'], { ...options, env: { ...env, [name]: value } });
    await expect(found).rejects.toThrow(message);
  }
  expect(site.requests).toEqual([]);
});

test('takes from conda-forge alone, and fetches a package once for all its programs', async () => {
  const { dir, bin, site, options } = await bareMachine(['cp', 'mkdir']);
  for (const name of ['kube-apiserver', 'kube-controller-manager'])
    writeProgram(join(dir, 'package', name), printing(name));
  const install = `while [ "$1" != --prefix ]; do shift; done; mkdir "$2"; cp -R "$HOME/package" "$2/bin"`;
  writeProgram(join(bin, 'mamba'), script(`echo "$@" >> "$HOME/calls"; ${install}`));

  const found = await findPrograms(['kube-apiserver', 'kube-controller-manager'], options);
  expect(Object.values(found).map(outputOf)).toEqual(Object.keys(found));
  const calls = readFileSync(join(dir, 'calls'), 'utf8');
  expect(calls).toMatch(/^create .* --override-channels --channel conda-forge kubernetes-server=1.34\n$/);
  expect(site.requests).toEqual([]);
});

test('falls through to the next source, and says why', async () => {
  const { bin, site, options, progress, cached } = await bareMachine();
  writeProgram(join(bin, 'micromamba'), script('echo "nothing provides it" >&2; exit 1'));
  publishTemporal(site.files);
  expect(outputOf((await findPrograms(['temporal'], options)).temporal)).toContain('from its makers');
  expect(progress).toEqual([
    'Fetching temporalio-cli=1.7 from conda-forge',
    'Could not get temporal from conda-forge: micromamba exited with code 1: nothing provides it',
    `Fetching ${TEMPORAL_FILE} from the makers' releases`,
  ]);
  expect(cached()).toEqual(['temporal']);
});

test('says in one message what is missing and how to get it, and keeps what it got', async () => {
  const { site, options, cached } = await bareMachine();
  publishTemporal(site.files);
  const optional = ['kube-controller-manager'] as const;
  const error = await findPrograms(['nats-server', 'temporal', 'etcd'], { ...options, optional }).catch((e) => e);
  expect(error).toBeInstanceOf(MissingProgramsError);
  expect(error.message).toMatch(/^Missing programs: nats-server, etcd\./);
  for (const part of [
    'conda-forge: needs micromamba, mamba or conda on PATH',
    'Debian: needs apt-get and dpkg on PATH',
    'SHA256SUMS failed (HTTP 404)',
    'https://github.com/nats-io/nats-server/releases and put it on PATH, or set ROLLCALL_BIN_NATS_SERVER',
  ]) {
    expect(error.message).toContain(part);
  }
  expect(cached()).toEqual(['temporal']);
});

test('says so when no source has a build for the system', async () => {
  const { options } = await bareMachine();
  const system = { os: 'freebsd', arch: 'riscv64' };
  await expect(findPrograms(['nats-server'], { ...options, system })).rejects.toThrow('a build for freebsd/riscv64');
});

test('processes that fill at once download once', async () => {
  const { env, site, cached } = await bareMachine();
  const archive = publishTemporal(site.files);
  let send = () => {};
  site.files.set(ARCHIVE, (response) => (send = () => response.end(archive)));
  const fillers = [1, 2, 3].map(() => fillInAnotherProcess(env));
  await expect.poll(() => fillers.filter(({ output }) => output.includes('Waiting')).length).toBeGreaterThanOrEqual(2);
  await expect.poll(() => site.requests).toContain(ARCHIVE);
  send();
  for (const { exited } of fillers) expect(await exited).toEqual([0, null]);
  expect(site.requests.filter((path) => path === ARCHIVE)).toHaveLength(1);
  expect(cached()).toEqual(['temporal']);
});

test('clears away a fill that was killed half way', async () => {
  const { env, site, options, progress, cached } = await bareMachine();
  const archive = publishTemporal(site.files);
  site.files.set(ARCHIVE, (response) => response.write(archive.subarray(0, 40)));
  const { child, exited } = fillInAnotherProcess(env);
  await expect.poll(() => site.requests).toContain(ARCHIVE);
  child.kill('SIGKILL');
  await exited;
  expect(cached()).toEqual([expect.stringMatching(/^fill-/)]);

  site.files.set(ARCHIVE, archive);
  expect(outputOf((await findPrograms(['temporal'], options)).temporal)).toContain('from its makers');
  expect(progress.join()).not.toContain('Waiting');
  expect(cached()).toEqual(['temporal']);
});
