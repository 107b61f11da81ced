import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { clusterLabel, clusterSecrets, defaultNamespace } from '../../platforms/argocd/secret.js';
import { annotated, ensureNamespace, patiently, type PlatformFixture } from './fixture.js';

const resource = clusterSecrets(defaultNamespace);

/** Argo CD's clusters need no CRD. `spec` is the Secret's data: `name`, `server` and `config`. */
export const argocdFixture: PlatformFixture = {
  crds: [],
  resource,
  prepare: (kube) => ensureNamespace(kube, defaultNamespace),
  createCluster(kube, name, options = {}) {
    const metadata = annotated(name, { ...options, labels: { ...options.labels, ...clusterLabel } });
    return kube.create(resource, { metadata, stringData: { name, ...options.spec } }, patiently);
  },
};

interface Kubeconfig {
  clusters: [{ cluster: { server: string; 'certificate-authority-data': string } }];
  users: [{ user: { token: string } }];
}

/** What `argocd cluster add` would store for one of the sandbox's kubeconfigs. */
export function secretDataFrom(kubeconfigPath: string): { server: string; config: string } {
  const { clusters, users } = parse(readFileSync(kubeconfigPath, 'utf8')) as Kubeconfig;
  const { server, 'certificate-authority-data': caData } = clusters[0].cluster;
  const config = { bearerToken: users[0].user.token, tlsClientConfig: { insecure: false, caData } };
  return { server, config: JSON.stringify(config) };
}
