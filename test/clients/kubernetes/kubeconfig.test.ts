import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { inspect } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { NoKubeconfig } from '../../../clients/kubernetes/errors.js';
import { findTarget } from '../../../clients/kubernetes/kubeconfig.js';

const dir = mkdtempSync(join(tmpdir(), 'rollcall-kubeconfig-'));
afterAll(() => rmSync(dir, { recursive: true }));

function write(name: string, text: string) {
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

test('a BOM and CRLF change nothing', () => {
  expect(findTarget(write('windows', `\ufeff${clean.replaceAll('\n', '\r\n')}`))).toEqual(
    findTarget(write('clean', clean)),
  );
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
