import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findPrograms } from '../../../sandbox/programs/find.js';
import { makersReleases } from '../../../sandbox/programs/makers.js';
import {
  bareMachine,
  digest,
  outputOf,
  printing,
  publishTemporal,
  script,
  tarball,
  TEMPORAL_FILE,
  TEMPORAL_RELEASE,
} from './fixtures.js';

const ARCHIVE = `${TEMPORAL_RELEASE}/${TEMPORAL_FILE}`;
const SERVERS = ['nats-server', 'temporal', 'etcd', 'kube-apiserver', 'kubectl'] as const;

/** The makers' layouts, spelt out apart from the code under test. */
function publishAll(files: Map<string, unknown>, os: string, arch: string) {
  const build = (name: string) => printing(`${name} ${os}/${arch}`);
  const release = (base: string, file: string, sums: string, content: Record<string, string>, algorithm?: string) => {
    const archive = tarball(content);
    files.set(`${base}/${file}`, archive).set(`${base}/${sums}`, `${digest(archive, algorithm)}  ${file}\n`);
  };
  const nats = `nats-server-v2.14.5-${os}-${arch}`;
  release('github.com/nats-io/nats-server/releases/download/v2.14.5', `${nats}.tar.gz`, 'SHA256SUMS', {
    [`${nats}/nats-server`]: build('nats-server'),
  });
  release(TEMPORAL_RELEASE, `temporal_cli_1.7.0_${os}_${arch}.tar.gz`, 'checksums.txt', {
    temporal: build('temporal'),
  });
  const envtest = `envtest-v1.34.1-${os}-${arch}.tar.gz`;
  const bundle = ['etcd', 'kube-apiserver', 'kubectl'].map((name) => [`controller-tools/envtest/${name}`, build(name)]);
  const tools = 'github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v1.34.1';
  release(tools, envtest, `${envtest}.sha512`, Object.fromEntries(bundle), 'sha512');
  for (const name of os === 'linux' ? ['kubectl', 'kube-apiserver', 'kube-controller-manager'] : ['kubectl']) {
    const path = `dl.k8s.io/release/v1.34.1/bin/${os}/${arch}/${name}`;
    files.set(path, build(name)).set(`${path}.sha256`, digest(build(name)));
  }
  if (os !== 'linux') return;
  const etcd = `etcd-v3.6.4-linux-${arch}`;
  release('github.com/etcd-io/etcd/releases/download/v3.6.4', `${etcd}.tar.gz`, 'SHA256SUMS', {
    [`${etcd}/etcd`]: build('etcd'),
  });
}

test.each([
  ['linux', 'amd64'],
  ['linux', 'arm64'],
  ['darwin', 'amd64'],
  ['darwin', 'arm64'],
])('fetches every server that has a build for %s/%s, each file once', async (os, arch) => {
  const { site, options } = await bareMachine();
  publishAll(site.files, os, arch);
  const found = await findPrograms(SERVERS, {
    ...options,
    system: { os, arch },
    optional: ['kube-controller-manager'],
  });
  expect(Object.keys(found)).toEqual(os === 'linux' ? [...SERVERS, 'kube-controller-manager'] : SERVERS);
  for (const [name, path] of Object.entries(found)) expect(outputOf(path)).toBe(`${name} ${os}/${arch}`);
  expect(site.requests).toEqual([...new Set(site.requests)]);
  expect(site.requests.filter((path) => !site.files.has(path))).toEqual([]);
});

test('takes kube-apiserver from the test bundle when its own download fails', async () => {
  const { site, options } = await bareMachine();
  publishAll(site.files, 'linux', 'amd64');
  site.files.delete('dl.k8s.io/release/v1.34.1/bin/linux/amd64/kube-apiserver');
  expect(outputOf((await findPrograms(['kube-apiserver'], options))['kube-apiserver'])).toContain('kube-apiserver');
  expect(site.requests.at(-1)).toMatch(/envtest-v1.34.1-linux-amd64.tar.gz$/);
});

test('follows a redirect, and reports how far it is', async () => {
  const { site, options, progress } = await bareMachine();
  site.files.set('storage', publishTemporal(site.files));
  site.files.set(ARCHIVE, (response) => response.writeHead(302, { location: '/storage' }).end());
  await findPrograms(['temporal'], { ...options, sources: [makersReleases({ mirror: site.url, progressEveryMs: 0 })] });
  expect(progress[0]).toBe(`Fetching ${TEMPORAL_FILE} from the makers' releases`);
  expect(progress.at(-1)).toBe(`Fetching ${TEMPORAL_FILE}: 0 of 0 MB`);
});

test('neither runs nor keeps a file that does not match its checksum', async () => {
  const { dir, site, options, cached } = await bareMachine();
  publishTemporal(site.files);
  site.files.set(ARCHIVE, tarball({ temporal: script(`: > '${dir}/ran'`) }));
  await expect(findPrograms(['temporal'], options)).rejects.toThrow(/does not match its published checksum/);
  expect(existsSync(join(dir, 'ran'))).toBe(false);
  expect(cached()).toEqual([]);
});

test('fetches nothing that the checksum file does not list', async () => {
  const { site, options } = await bareMachine();
  publishTemporal(site.files);
  site.files.set(`${TEMPORAL_RELEASE}/checksums.txt`, '<html>Sign in to this network</html>');
  await expect(findPrograms(['temporal'], options)).rejects.toThrow(`has no checksum for ${TEMPORAL_FILE}`);
  expect(site.requests).not.toContain(ARCHIVE);
});

test('keeps nothing of a truncated download, and succeeds on the next run', async () => {
  const { site, options, cached } = await bareMachine();
  const archive = publishTemporal(site.files);
  site.files.set(ARCHIVE, (response) => {
    response
      .writeHead(200, { 'content-length': archive.length })
      .write(archive.subarray(0, 40), () => response.destroy());
  });
  await expect(findPrograms(['temporal'], options)).rejects.toThrow(/the download of \S+tar.gz (broke off|failed)/);
  expect(cached()).toEqual([]);

  site.files.set(ARCHIVE, archive);
  expect(outputOf((await findPrograms(['temporal'], options)).temporal)).toContain('from its makers');
});

test('gives up on a download that goes silent', async () => {
  const { site, options } = await bareMachine();
  site.files.set(`${TEMPORAL_RELEASE}/checksums.txt`, (response) => response.write('ab'));
  const sources = [makersReleases({ mirror: site.url, stallTimeoutMs: 200 })];
  await expect(findPrograms(['temporal'], { ...options, sources })).rejects.toThrow('silent for 200 ms');
});

test('does not keep a build that cannot run here', async () => {
  const { site, options, cached } = await bareMachine();
  publishTemporal(site.files, script('echo "GLIBC_2.99 not found" >&2; exit 1'));
  await expect(findPrograms(['temporal'], options)).rejects.toThrow('does not run here (GLIBC_2.99 not found)');
  expect(cached()).toEqual([]);
});
