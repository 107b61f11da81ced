import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { NoKubeconfig } from '../../../clients/kubernetes/errors.js';
import { findTarget as find, rereadTarget } from '../../../clients/kubernetes/kubeconfig.js';

const dir = mkdtempSync(join(tmpdir(), 'rollcall-kubeconfig-'));
afterAll(() => rmSync(dir, { recursive: true }));

const findTarget = (kubeconfig?: string, env?: NodeJS.ProcessEnv, mount?: string) => find({ kubeconfig }, env, mount);

function write(name: string, text: string | Buffer) {
  const path = join(dir, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

const clean = `current-context: x
contexts: [{name: x, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://hub.example"}}]
users:
- name: u
  user:
    token: s3cret
`;

test('a list merges as in kubectl: the first to define a name wins, and missing files are skipped', () => {
  const first = write('a/config', 'users: [{name: u, user: {tokenFile: token}}]');
  const target = findTarget([join(dir, 'none'), first, write('empty', ''), write('clean', clean)].join(delimiter));
  expect(target.server.href).toBe('https://hub.example/');
  expect(target.user).toEqual({ tokenFile: join(dir, 'a', 'token') });
});

test.each([
  ['a BOM and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
  ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['a second document', `---\n${clean}---\n`],
  ['a repeated key', `current-context: old\n${clean}`],
  ['a merge key', clean.replace('token: s3cret', '<<: {token: s3cret}')],
  [
    'an unused context without a cluster',
    clean.replace('contexts: [', 'contexts: [{name: a, context: {user: u}}, {name: b}, '),
  ],
  ['an unused cluster that is empty', clean.replace('clusters: [', 'clusters: [{name: a, cluster: null}, ')],
  ['an unused plugin without a command', `${clean}- {name: v, user: {exec: {args: null}}}\n`],
])('%s changes nothing', (_, text) => {
  const plain = findTarget(write('saved', clean));
  expect(findTarget(write('saved', text))).toEqual(plain);
});

const two = clean
  .replace('contexts: [', 'contexts: [{name: other, context: {cluster: d}}, ')
  .replace('clusters: [', 'clusters: [{name: d, cluster: {server: "https://other.example"}}, ');

test('a context can be named', () => {
  const kubeconfig = write('two', two);
  expect(find({ kubeconfig, context: 'other' }).server.host).toBe('other.example');
  expect(() => find({ kubeconfig, context: 'none' })).toThrow('has no context named "none"');
});

test('a second reading takes new credentials, but never those of another server', () => {
  const target = findTarget(write('changing', two));
  const after = (text: string) => write('changing', text) && rereadTarget(target);
  const rotated = two.replace('s3cret', 'new');
  expect(after(rotated).user.token).toBe('new');
  expect(after(rotated.replace('current-context: x', 'current-context: other'))).toMatchObject({
    server: target.server,
    user: { token: 'new' },
  });
  for (const text of [rotated.replace('hub.example', 'moved.example'), rotated.slice(0, 40), ''])
    expect(after(text)).toBe(target);
});

test("a pod's own cluster wins over the home folder and says so, unless a context is named", () => {
  const env = { HOME: join(dir, 'both'), KUBERNETES_SERVICE_HOST: 'pod.example' };
  const [passedOver, mount] = [write('both/.kube/config', clean), dirname(write('both/mount/token', 's3cret'))];
  expect(find({}, env, mount)).toMatchObject({ server: new URL('https://pod.example'), passedOver });
  expect(find({ context: 'x' }, env, mount).server.host).toBe('hub.example');
});

test('the home folder is the last resort, and never stands in for a file that was named', () => {
  const env = { HOME: join(dir, 'home') };
  expect(() => findTarget(undefined, env)).toThrow(NoKubeconfig);
  write('home/.kube/config', clean);
  expect(findTarget('', env).server.host).toBe('hub.example');
  expect(() => findTarget(join(dir, 'none'), env)).toThrow(NoKubeconfig);
});

test('a pod uses its service account, if one is mounted', () => {
  const env = { HOME: join(dir, 'none'), KUBERNETES_SERVICE_HOST: 'fd00::1', KUBERNETES_SERVICE_PORT: '6443' };
  const mount = join(dir, 'mount');
  expect(() => findTarget(undefined, env, mount)).toThrow('no service account token');
  const tokenFile = write('mount/token', 's3cret');
  expect(findTarget(undefined, env, mount)).toEqual({
    server: new URL('https://[fd00::1]:6443'),
    cluster: { 'certificate-authority': join(mount, 'ca.crt') },
    user: { tokenFile },
  });
});

test.each([
  ['current-context: x', '', 'has no current-context'],
  ['cluster: c,', 'cluster: d,', 'has no cluster named "d"'],
  ['- name: u', '- name: v', 'has no user named "u"'],
  ['https://hub.example', '', 'no http or https server'],
  ['s3cret', 's3cret: x', 'not valid YAML at line 7'],
  ['s3cret', '[s3cret]', 'users.0.user.token'],
  ['s3cret', '*s3cret', 'not valid YAML'],
])('%j turned into %j is named, without the token', (from, to, message) => {
  const path = write('broken', clean.replace(from, to));
  expect(() => findTarget(path)).toThrow(message);
  expect(() => findTarget(path)).toThrow(expect.toSatisfy((error) => !inspect(error).includes('s3cret')));
});
