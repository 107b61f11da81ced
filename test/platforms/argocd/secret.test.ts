import { describe, expect, test } from 'vitest';
import { unmarkings } from '../../../cli/operator/uninstall/marks.js';
import { skipAnnotations, skipSupport } from '../../../domain/argocd/skip.js';
import { healthCondition, healthOf } from '../../../domain/profiles/condition.js';
import { readCluster } from '../../../platforms/cluster.js';
import { witnessOf } from '../../../platforms/witness.js';
import { certify } from '../../security/pki.js';
import { readingOn } from '../objects.js';

const reading = readingOn('argocd');
const ca = certify('member-ca').cert.trim();
const base64 = (text: string) => Buffer.from(text).toString('base64');
const secret = (data: Record<string, unknown>, annotations = {}) => ({
  metadata: { name: 'cluster-10.0.0.1-123', uid: 'uid', resourceVersion: '1', annotations },
  data: Object.fromEntries(
    Object.entries({ server: 'https://10.0.0.1', ...data }).map(([key, value]) => [
      key,
      base64(typeof value === 'string' ? value : JSON.stringify(value)),
    ]),
  ),
});
const tlsClientConfig = { insecure: false, caData: base64(ca) };
const addressOf = (config: unknown, more = {}) => witnessOf(reading.platform, secret({ config, ...more })).address;

describe('a cluster Secret', () => {
  test("is known by its own name and shown with Argo CD's, and the cluster holds none of its credentials", () => {
    const read = (bearerToken: string) =>
      readCluster(reading, secret({ name: 'Prod (EU)\u001b\n', config: { bearerToken, tlsClientConfig } }));
    expect(read('one')).toMatchObject({ name: 'cluster-10.0.0.1-123', displayName: 'Prod (EU)', agentless: 'member' });
    expect(read('one')).toEqual(read('two'));
    expect(read('one').policy.mode).toBe('observe');
  });

  test('gives each kind of credentials', () => {
    const tls = { ...tlsClientConfig, certData: base64('cert'), keyData: base64('key'), serverName: 'inner' };
    expect(addressOf({ username: 'u', password: 'p', proxyUrl: 'http://proxy', tlsClientConfig: tls })).toEqual({
      url: 'https://10.0.0.1',
      ca,
      access: { basic: 'u:p', cert: 'cert', key: 'key', serverName: 'inner', proxy: 'http://proxy' },
    });
  });

  test('reads the same however it was saved', () => {
    const clean = addressOf({ bearerToken: 't', tlsClientConfig });
    const pretty = JSON.stringify({ bearerToken: 't\n', username: null, tlsClientConfig }, null, 2);
    expect(addressOf(`\ufeff${pretty.replaceAll('\n', '\r\n')}\r\n`, { server: 'https://10.0.0.1/\n' })).toEqual(clean);
    expect(addressOf({ BearerToken: 't', TLSClientConfig: { CAData: base64(ca) } }, { server: '10.0.0.1' })).toEqual(
      clean,
    );
  });

  test.for(['execProviderConfig', 'awsAuthConfig'])('with %s is asked anonymously', (key) => {
    expect(addressOf({ [key]: { command: 'login' }, bearerToken: 'unused', tlsClientConfig })?.access).toEqual({});
  });

  test('with no CA has no address until an annotation gives one', () => {
    const config = { tlsClientConfig: { insecure: true } };
    expect(readCluster(reading, secret({ config })).problems).toEqual([expect.stringContaining('CA is missing')]);
    expect(readCluster(reading, secret({ config }, { 'rollcall.dev/api-server-ca': ca })).problems).toBeUndefined();
  });

  test.for([
    [{ config: '{"bearerToken": hunter2}' }, 'data.config is not JSON'],
    [{ config: '"hunter2"' }, 'data.config has the wrong type'],
    [{ config: { bearerToken: ['hunter2'] } }, 'data.config.bearertoken has the wrong type'],
    [{ server: ' ' }, 'data.server is missing'],
  ] as const)('that cannot be read says why, and quotes nothing: %j', ([data, message]) => {
    expect(() => readCluster(reading, secret(data))).toThrow(
      expect.objectContaining({ name: 'UnexpectedShape', message }),
    );
  });

  test("for Argo CD's own cluster is never evicted", () => {
    const own = secret({ server: 'https://kubernetes.default.svc' }, { 'rollcall.dev/eviction-delay': '1s' });
    expect(readCluster(reading, own)).toMatchObject({ agentless: 'hub', policy: { evictionDelayMs: 'never' } });
  });
});

describe('skipping', () => {
  const [skip, mark] = ['argocd.argoproj.io/skip-reconcile', 'rollcall.dev/skipping'];
  const ours = { [skip]: 'true', [mark]: 'true' };
  const after = (present: Record<string, string>, evicted: boolean) => ({
    ...present,
    ...skipAnnotations(present, evicted),
  });

  test('is set by an eviction, put back if it is removed, and ended by recovery', () => {
    expect([after({}, true), after({ [mark]: 'true' }, true), after(ours, false)]).toEqual([ours, ours, {}]);
  });

  test.for(['true', 'false', 'True', ''])("leaves someone else's %j alone", (value) => {
    expect(after(after({ [skip]: value }, true), false)).toEqual({ [skip]: value });
  });

  test('gives up a value that someone has changed', () => {
    expect(after({ ...ours, [skip]: 'false' }, true)).toEqual({ [skip]: 'false' });
  });

  test('is ended by uninstall, only if rollcall began it', () => {
    expect(unmarkings(secret({}, ours))[0]!.write.patch.metadata!.annotations).toEqual({ [skip]: null, [mark]: null });
    expect(unmarkings(secret({}, { [skip]: 'true' }))).toEqual([]);
  });

  test('uninstall leaves the state label, on which an ApplicationSet may select', () => {
    const { metadata } = secret({});
    expect(
      unmarkings({ kind: 'Secret', metadata: { ...metadata, labels: { 'rollcall.dev/state': 'ready' } } }),
    ).toEqual([]);
  });

  test.for([
    ['quay.io/argoproj/argocd:v3.4.0', true],
    ['registry.test:5000/argocd:v3.10.1@sha256:ab', true],
    ['bitnami/argo-cd:4.0.0-debian-12', true],
    ['quay.io/argoproj/argocd:v3.3.9', false],
    ['quay.io/argoproj/argocd:v2.14.2', false],
    ['quay.io/argoproj/argocd:latest', undefined],
    ['registry.test/gitops/argocd-rhel9:v1.17.0', undefined],
  ] as const)('by %s: %s', ([image, skips]) => expect(skipSupport(image)?.skips).toBe(skips));
});

test("a profile's health follows the verdict, doubt is Unknown, and its time moves only with its status", () => {
  const statusOf = (verdict: string, reason = 'Any') => healthOf({ verdict, reason, message: '' } as any).status;
  expect(['waiting', 'ready', 'unhealthy', 'silent'].map((each) => statusOf(each))).toEqual([
    'Unknown',
    'True',
    'False',
    'Unknown',
  ]);
  expect(statusOf('unhealthy', 'AgentCannotCheck')).toBe('Unknown');
  const timeAfter = (status: string) =>
    healthCondition(healthOf(undefined), { status, lastTransitionTime: 'then' }, 0).lastTransitionTime;
  expect(['Unknown', 'True'].map(timeAfter)).toEqual(['then', '1970-01-01T00:00:00Z']);
});
