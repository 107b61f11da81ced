// Installs the CRD and the cluster `demo`, once the API server answers.
/* global AbortSignal */
import { argv } from 'node:process';
import { connectKubernetes } from '../../dist/clients/kubernetes/client.js';
import { createLogger } from '../../dist/clients/log.js';
import { waitFor } from '../../dist/clients/waiting.js';
import { clusterCrd, clusterResource as resource } from '../../dist/platforms/native/crd.js';
import { installCrds } from '../../dist/sandbox/rollcall.js';

async function register() {
  const kube = await connectKubernetes({ kubeconfig: argv[2] });
  try {
    await installCrds(kube, [clusterCrd]);
    if (await kube.get({ resource, name: 'demo' })) return;
    await kube.create(resource, { metadata: { name: 'demo' }, spec: { evictionDelay: '1m' } });
  } finally {
    kube.close();
  }
}

await waitFor(
  'the API server',
  register,
  createLogger({ level: 'info', format: 'auto' }),
  AbortSignal.timeout(120_000),
);
