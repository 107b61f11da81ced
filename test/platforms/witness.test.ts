import { describe, expect, it } from 'vitest';
import { approvalsIn } from '../../platforms/approvals.js';
import { readCluster } from '../../platforms/cluster.js';
import { platformNamed } from '../../platforms/index.js';
import type { PlatformName } from '../../platforms/platform.js';
import { defaults } from '../domain/fixtures.js';
import { certify } from '../security/pki.js';

const { cert } = certify('ca');
const caBundle = Buffer.from(cert).toString('base64');
const url = 'https://member.example:6443';

function read(name: PlatformName, { metadata, ...fields }: any) {
  const platform = platformNamed(name, { mirrorLeases: false, manageLifecycle: false });
  const object = { metadata: { name: 'a', uid: 'a', resourceVersion: '1', ...metadata }, ...fields };
  return readCluster({ platform, defaults, brakeGroupLabel: 'zone' }, object);
}
const annotated = (address: string, ca?: string) => ({
  metadata: { annotations: { 'rollcall.dev/api-server-url': address, 'rollcall.dev/api-server-ca': ca } },
});

describe("a cluster's witness", () => {
  it.each([
    ['native', { spec: { apiServer: { url, caBundle } } }],
    ['ocm', { spec: { managedClusterClientConfigs: [{ url: 'https://other.example' }, { url, caBundle }] } }],
    [
      'karmada',
      { spec: { syncMode: 'Pull', apiEndpoint: 'member.example:6443', secretRef: { namespace: 'n', name: 's' } } },
    ],
    ['gardener', annotated(` ${url}/\n`, cert.replaceAll('\n', '\r\n'))],
    ['gardener', annotated(url, caBundle.replace(/.{76}/g, '$&\n'))],
  ] as const)('is found on %s', (platform, object) => {
    expect(read(platform, object)).toMatchObject({ witness: { url }, problems: undefined });
  });

  it.each([
    [annotated('http://member.example', cert), /must begin with https/],
    [annotated(url), /CA is missing/],
    [annotated(url, 'not a certificate'), /not a PEM certificate/],
  ])('that was meant and cannot be used is a problem', (object, problem) => {
    expect(read('ocm', object)).toMatchObject({ witness: undefined, problems: [expect.stringMatching(problem)] });
  });

  it.each([[{ url }], [{ url: 'http://member.example', caBundle }], 'odd'])(
    "is none, quietly, where the platform's own field is %j",
    (configs) => {
      const spec = { managedClusterClientConfigs: [configs] };
      expect(read('ocm', { spec })).toMatchObject({ witness: undefined, problems: undefined });
    },
  );
});

it.each([
  ['ocm', { metadata: { labels: { region: 'eu' } } }, 'eu'],
  ['ocm', { status: { clusterClaims: [{ name: 'region.open-cluster-management.io', value: 'eu' }] } }, 'eu'],
  ['karmada', { spec: { syncMode: 'Pull', region: 'eu' } }, 'eu'],
  ['gardener', { spec: { provider: { region: 'eu' } } }, 'eu'],
  ['gardener', { metadata: { labels: { zone: 'z1' } }, spec: { provider: { region: 'eu' } } }, 'z1'],
  ['gardener', { spec: { provider: { region: 7 } } }, undefined],
] as const)('on %s, the group of %j is %s', (platform, object, group) => {
  expect(read(platform, object).group).toBe(group);
});

it('an approval that cannot be read allows nothing', () => {
  const data = {
    a: ' approve 2030-01-01T00:00:00.250Z  it is\tgone\n',
    b: 'approve',
    c: 'yes 2030-01-01T00:00:00Z',
    d: '',
  };
  expect([...approvalsIn({ data } as any)]).toEqual([
    ['a', { action: 'approve', outageMs: Date.UTC(2030, 0) + 250, reason: 'it is gone' }],
  ]);
});
