import type { Kube } from '../../clients/kubernetes/client.js';
import { KubeError } from '../../clients/kubernetes/errors.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { isClusterName } from '../../domain/protocol/names.js';
import type { KnownHub } from '../../reports/status/report.js';
import { didYouMean, SettingError } from '../settings/errors.js';
import { forEach, throwFailures } from './each.js';

class UnknownCluster extends Error {
  override readonly name = 'UnknownCluster';
}

export type Choice = { names: string[] } | { selector: string };

/** An empty selector would match the whole fleet, and is more likely a variable that was never set. */
export function choiceOf(names: string[], selector: string | undefined): Choice {
  if (selector !== undefined && names.length > 0) throw new SettingError('Give names or --selector, not both.');
  if (selector?.trim()) return { selector };
  if (names.length === 0) throw new SettingError("Give a cluster's name, or --selector with a label query.");
  return byName(names);
}

export function byName(names: string[]): Choice {
  checkNames(names);
  return { names: [...new Set(names)] };
}

export function checkNames(names: string[]): void {
  const bad = names.find((name) => !isClusterName(name));
  if (bad !== undefined)
    throw new SettingError(`"${bad}" is no cluster's name: use lower-case letters, digits, - and .`);
}

export async function listClusters(
  kube: Kube,
  hub: KnownHub,
  labelSelector?: string,
  { cached = false } = {},
): Promise<KubeObject[]> {
  // The cache answers in one page, however large the fleet.
  const options = { labelSelector, cached, limit: 5_000, timeoutMs: cached ? 60_000 : 15_000 };
  try {
    return (await kube.list(hub.reading.platform.resource, options)).items;
  } catch (error) {
    throw withPlatformHint(error, hub);
  }
}

export function withPlatformHint(error: unknown, { source, facts }: KnownHub): unknown {
  if (source === 'pulse' || !(error instanceof KubeError) || error.reason !== 'ApiNotInstalled') return error;
  const hint = `If the hub's platform is not ${facts.platform}, name it with --platform.`;
  return new Error(`${error.message} ${hint}`, { cause: error });
}

/** All that were chosen, or an error: a command changes nothing when one of its names is mistyped. */
export async function findClusters(kube: Kube, hub: KnownHub, choice: Choice): Promise<KubeObject[]> {
  if ('selector' in choice) {
    const objects = await listClusters(kube, hub, choice.selector);
    if (objects.length === 0) throw new UnknownCluster(`No cluster matches the selector ${choice.selector}`);
    return objects;
  }
  const { resource } = hub.reading.platform;
  async function find(name: string): Promise<KubeObject> {
    const object = await kube.get({ resource, name }).catch((error: unknown) => {
      throw withPlatformHint(error, hub);
    });
    if (object) return object;
    const known = (await listClusters(kube, hub).catch(() => [])).map(({ metadata }) => metadata.name);
    throw new UnknownCluster(`There is no cluster named ${name} on ${kube.server}.${didYouMean(name, known)}`);
  }
  const found: KubeObject[] = [];
  for (const name of choice.names) found.push(await find(name));
  return found;
}

/** Sets annotations, or with null removes them. `report` gets the names that were changed, even if others failed. */
export async function annotate(
  kube: Kube,
  hub: KnownHub,
  objects: KubeObject[],
  annotations: Record<string, string | null>,
  report: (names: string[]) => void,
): Promise<void> {
  const { resource } = hub.reading.platform;
  const changed: string[] = [];
  const failures = await forEach('Writing to clusters', objects, async ({ metadata: { name, uid } }) => {
    await kube.patch({ resource, name }, { metadata: { uid, annotations } }, { fieldManager: 'rollcall-cli' });
    changed.push(name);
  });
  report(changed.sort());
  throwFailures(failures);
}
