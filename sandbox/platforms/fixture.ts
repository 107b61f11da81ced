import type { Kube } from '../../clients/kubernetes/client.js';
import { isStatus } from '../../clients/kubernetes/errors.js';
import type { DraftObject, KubeObject, Resource } from '../../clients/kubernetes/objects.js';
import { type TimingName, timingNames } from '../../domain/liveness/policy.js';
import { namespaces } from '../../platforms/native/lifecycle.js';
import { timingKey } from '../../platforms/stock/annotations.js';

export interface ClusterOptions {
  labels?: Record<string, string>;
  /** The cluster's own, as durations such as 90s. */
  timings?: Partial<Record<TimingName, string>>;
  annotations?: Record<string, string>;
  /** Laid over the fixture's. */
  spec?: object;
}

/** What a bare API server needs in order to pass for one platform's hub. */
export interface PlatformFixture {
  crds: DraftObject[];
  resource: Resource;
  /** Makes what the platform's installer would, once the CRDs are served. */
  prepare(kube: Kube): Promise<void>;
  /** Makes a cluster that rollcall watches, as the platform would have it before its agent first reports. */
  createCluster(kube: Kube, name: string, options?: ClusterOptions): Promise<KubeObject>;
}

export const patiently = { timeoutMs: 30_000 };

export async function ensureNamespace(kube: Kube, name: string): Promise<void> {
  await kube.create(namespaces, { metadata: { name } }, patiently).catch((error: unknown) => {
    if (!isStatus(error, 409)) throw error;
  });
}

/** The metadata of a cluster whose timings are annotations. */
export function annotated(
  name: string,
  { labels, timings = {}, annotations }: ClusterOptions,
): DraftObject['metadata'] {
  const given = timingNames.flatMap((timing): [string, string][] =>
    timings[timing] === undefined ? [] : [[timingKey(timing), timings[timing]]],
  );
  return { name, labels, annotations: { ...Object.fromEntries(given), ...annotations } };
}
