import { expect, test } from 'vitest';
import { leftOverNamespaces } from '../../../cli/operator/doctor/namespaces.js';
import { lifecycle } from '../../../platforms/karmada/lifecycle.js';
import { native } from '../../../platforms/native/platform.js';

const object = (name: string, more: object = {}) => ({
  metadata: { name, uid: `uid-${name}`, resourceVersion: '1', ...more },
});
const labelled = (name: string, uid: string, more: object = {}) =>
  object(name, { labels: { 'rollcall.dev/cluster-uid': uid }, ...more });

test('a namespace that was adopted by its label, or is terminating, is not left over', () => {
  const namespaces = [
    labelled('adopted', 'uid-a'),
    labelled('going', 'uid-b', { deletionTimestamp: '2030-01-01T00:00:00Z' }),
  ];
  expect(leftOverNamespaces(namespaces, native.dependents!, [object('a')])).toMatchObject([{ result: 'ok' }]);
  expect(leftOverNamespaces(namespaces, native.dependents!, [])).toMatchObject([{ names: ['adopted'] }]);
});

test("Karmada's execution spaces go by name, and its other namespaces are not listed", () => {
  const namespaces = ['karmada-es-a', 'karmada-es-b', 'karmada-cluster'].map((name) => object(name));
  expect(leftOverNamespaces(namespaces, lifecycle.dependents!, [object('a')])).toMatchObject([
    { result: 'warning', names: ['karmada-es-b'] },
  ]);
});
