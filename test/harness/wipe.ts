import { expect } from 'vitest';
import { connectKubernetes } from '../../clients/kubernetes/client.js';
import type { KubernetesServer } from '../../sandbox/servers/kubernetes.js';
import { eventually } from './member.js';

const base64 = (text: string) => Buffer.from(text).toString('base64');
const everything = { key: base64('/registry/'), range_end: base64('/registry0') };

/** What the API server writes for itself, some of it after it has called itself ready. */
const itsOwn = new RegExp(
  '^/registry/(apiregistration|flowschemas|prioritylevel|ipaddresses|servicecidrs|ranges|services/\\w+/default/kubernetes$' +
    '|namespaces/kube-|leases/kube-system/apiserver-|configmaps/kube-system/(extension|kube)-apiserver-)',
);

const crds = {
  group: 'apiextensions.k8s.io',
  version: 'v1',
  plural: 'customresourcedefinitions',
  kind: 'CustomResourceDefinition',
};

/**
 * Gives a function that removes every object made from here on. It deletes in etcd, where no finalizer, webhook or
 * missing controller can stand in the way. The API server learns of it by its watches.
 */
export async function rememberContents({ etcdUrl, kubeconfigPath }: KubernetesServer) {
  async function etcd(call: string, request: object): Promise<any> {
    const response = await fetch(`${etcdUrl}/v3/kv/${call}`, { method: 'POST', body: JSON.stringify(request) });
    if (!response.ok) throw new Error(`etcd refused ${call}: ${await response.text()}`);
    return response.json();
  }
  const { header } = await etcd('range', { ...everything, count_only: true });
  const madeSince = { ...everything, keys_only: true, min_create_revision: Number(header.revision) + 1 };

  return async function wipe() {
    const { kvs = [] } = await etcd('range', madeSince);
    const keys = kvs.map(({ key }) => key).filter((key) => !itsOwn.test(Buffer.from(key, 'base64').toString()));
    if (keys.length === 0) return;

    const kube = await connectKubernetes({ kubeconfig: kubeconfigPath });
    const { items } = await kube.list(crds, { timeoutMs: 30_000 });
    // etcd takes 128 operations in a transaction.
    while (keys.length > 0)
      await etcd('txn', { success: keys.splice(0, 128).map((key) => ({ request_delete_range: { key } })) });
    // A definition that is made again must not be taken for served while the old one still is.
    for (const { spec } of items as any[]) {
      const resource = { ...spec.names, group: spec.group, version: spec.versions.find(({ served }) => served).name };
      await eventually(() => expect(kube.currentVersion(resource)).rejects.toMatchObject({ status: 404 }));
    }
    kube.close();
  };
}
