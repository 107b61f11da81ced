import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { Resource } from '../../clients/kubernetes/objects.js';
import { formatTime } from '../../domain/text/text.js';

export const webhookConfigurations = {
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  plural: 'mutatingwebhookconfigurations',
  kind: 'MutatingWebhookConfiguration',
};

type Hub = { kube: Kube; stack: { kubernetes: { kubeconfigPath: string } } };
type Review = (object: any, old: any) => { refusal?: string; patch?: object[] };

/** A real admission webhook on loopback, for updates. It borrows the API server's own certificate. */
export async function startWebhook(world: Hub, resource: Resource, subresource: string, review: Review) {
  const certs = join(dirname(world.stack.kubernetes.kubeconfigPath), 'certs');
  const cert = readFileSync(join(certs, 'apiserver.crt'));
  const refusals: { user: string; name: string; why: string }[] = [];

  const server = createServer({ cert, key: readFileSync(join(certs, 'apiserver.key')) }, async (incoming, outgoing) => {
    const { apiVersion, kind, request }: any = await json(incoming).catch(() => ({}));
    if (!request) return void outgoing.destroy();
    const { refusal, patch = [] } = review(request.object, request.oldObject);
    if (refusal) refusals.push({ user: request.userInfo.username, name: request.name, why: refusal });
    const verdict = refusal
      ? { allowed: false, status: { code: 400, message: refusal } }
      : { allowed: true, patchType: 'JSONPatch', patch: Buffer.from(JSON.stringify(patch)).toString('base64') };
    outgoing.setHeader('content-type', 'application/json');
    outgoing.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...verdict } }));
  });
  // Closing an idle connection would now and then reset a request that the API server has just sent on it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const { group, version, plural } = resource;
  const webhook = {
    name: `${plural}.test.example`,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      caBundle: cert.toString('base64'),
    },
    rules: [{ operations: ['UPDATE'], apiGroups: [group], apiVersions: [version], resources: [plural + subresource] }],
  };
  await world.kube.create(
    webhookConfigurations,
    { metadata: { name: plural }, webhooks: [webhook] },
    { timeoutMs: 30_000 },
  );
  return {
    refusals,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** What an OCM hub asks of taints: it knows them by key alone, and only it may say when one was added. */
export const ocmTaintRules: Review = (object, old) => {
  const taints: any[] = object.spec.taints ?? [];
  const patch = [];
  for (const [at, taint] of taints.entries()) {
    if (taints.findIndex(({ key }) => key === taint.key) !== at) return { refusal: `${taint.key} is used twice` };
    const before = old.spec.taints?.find(({ key }) => key === taint.key);
    const unchanged = before !== undefined && before.effect === taint.effect && before.value === taint.value;
    if (taint.timeAdded !== (unchanged ? before.timeAdded : undefined))
      return { refusal: `timeAdded of ${taint.key} may not be set` };
    if (!unchanged) patch.push({ op: 'add', path: `/spec/taints/${at}/timeAdded`, value: formatTime(Date.now()) });
  }
  return { patch };
};
