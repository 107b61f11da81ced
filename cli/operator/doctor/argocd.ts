import { z } from 'zod';
import type { Kube } from '../../../clients/kubernetes/client.js';
import type { Resource } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import { firstVersionToSkip, skipKey, skipSupport } from '../../../domain/argocd/skip.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import type { KnownHub } from '../../../reports/status/report.js';
import { type Finding, ok, unchecked, warning } from './finding.js';

/** The controller is a StatefulSet, or a Deployment where clusters are distributed dynamically. */
const workloads: Resource[] = ['StatefulSet', 'Deployment'].map((kind) => ({
  group: 'apps',
  version: 'v1',
  plural: `${kind.toLowerCase()}s`,
  kind,
}));

const podShape = z.object({
  template: z.object({ spec: z.object({ containers: z.array(z.object({ name: z.string(), image: z.string() })) }) }),
});

async function controllerImages(kube: Kube, namespace: string): Promise<string[]> {
  const labelSelector = 'app.kubernetes.io/component=application-controller';
  const lists = await Promise.all(workloads.map((resource) => kube.list(resource, { namespace, labelSelector })));
  return lists
    .flatMap(({ items }) => items)
    .flatMap(({ spec }) => podShape.safeParse(spec).data?.template.spec.containers ?? [])
    .filter(({ name }) => name.endsWith('application-controller'))
    .map(({ image }) => image);
}

/** Whether the Argo CD in this namespace acts on an eviction. */
async function checkSkipping(kube: Kube, namespace: string): Promise<Finding[]> {
  const cannotTell = (why: string): Finding =>
    unchecked(
      `cannot tell whether Argo CD is new enough to skip an evicted cluster: ${why}`,
      `Check with argocd version that it is ${firstVersionToSkip} or later.`,
    );
  let images: string[];
  try {
    images = await controllerImages(kube, namespace);
  } catch (error) {
    return [cannotTell(describeError(error))];
  }
  if (images.length === 0) return [cannotTell(`no application controller was found in ${namespace}`)];
  return [...new Set(images)].map((image) => {
    const support = skipSupport(image);
    if (!support) return cannotTell(`the image ${image} does not name its version`);
    if (support.skips) return ok(`Argo CD ${support.version} skips an evicted cluster`);
    return warning(
      `Argo CD ${support.version} is too old: it ignores ${skipKey} on a cluster, so an eviction does not stop its work there`,
      `Upgrade Argo CD to ${firstVersionToSkip} or later.`,
    );
  });
}

export async function checkArgocd(kube: Kube, { reading, facts }: KnownHub, fleet: Fleet): Promise<Finding[]> {
  const own = reading.platform.resource.within?.namespace;
  const namespace = own ?? (facts.argocdSkip ? facts.argocdNamespace : undefined);
  if (namespace === undefined) return [];
  // A namespace that does not exist lists as an empty one.
  if (own && fleet.listed.length + fleet.skipped.length === 0)
    return [warning(`there is no cluster Secret in ${own}`, "Give Argo CD's namespace as --argocd-namespace.")];
  return checkSkipping(kube, namespace);
}
