import type { Kube } from '../../clients/kubernetes/client.js';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { isSameData } from '../../domain/text/same-data.js';
import type { Taint } from '../../platforms/edits.js';
import { chosenClusters, placementSpecOf } from '../../platforms/ocm/placements.js';
import { managedClusters, ocmKeys, placementDecisions, placements } from '../../platforms/ocm/resources.js';
import { pathOf } from '../../platforms/stock/impact.js';
import { selects, toleratedSeconds } from '../../platforms/stock/selectors.js';
import { Loop } from './loop.js';

/**
 * A stand-in for OCM's placement controller. Like the real one, it chooses any cluster whose taints are tolerated,
 * accepted or not. It reads label selectors and `numberOfClusters`, and knows no cluster sets.
 */
export class PlacementController {
  /** Each cluster that a Placement had and lost, as "namespace/placement: cluster". */
  readonly dropped: string[] = [];
  private readonly loop = new Loop(
    () => 300,
    () => this.round(),
  );

  constructor(private readonly kube: Kube) {}

  start(): this {
    this.loop.start();
    return this;
  }

  stop(): Promise<void> {
    return this.loop.stop();
  }

  private async round(): Promise<void> {
    const [clusters = [], all = [], decisions = []] = await Promise.all(
      [managedClusters, placements, placementDecisions].map(async (resource) => (await this.kube.list(resource)).items),
    );
    const chosen = chosenClusters(decisions);
    for (const placement of all) {
      const before = chosen.get(pathOf(placement));
      const names = choose(placement, clusters, before ?? []);
      if (isSameData(before, names)) continue;
      const { name, namespace } = placement.metadata;
      if (!before)
        await this.kube.create(placementDecisions, {
          metadata: { name, namespace, labels: { [ocmKeys.placement]: name } },
        });
      const status = { decisions: names.map((clusterName) => ({ clusterName, reason: '' })) };
      await this.kube.patch({ resource: placementDecisions, name, namespace }, { status }, { subresource: 'status' });
      for (const lost of before ?? []) if (!names.includes(lost)) this.dropped.push(`${pathOf(placement)}: ${lost}`);
    }
  }
}

function choose(placement: KubeObject, clusters: KubeObject[], before: string[]): string[] {
  const { predicates, tolerations, numberOfClusters } = placementSpecOf(placement);
  const fits = ({ metadata, spec }: KubeObject): boolean => {
    const isTolerated = (taint: Taint): boolean =>
      taint.effect === 'PreferNoSelect' ||
      (taint.effect === 'NoSelectIfNew' && before.includes(metadata.name)) ||
      Math.max(0, Date.now() - Date.parse(String(taint.timeAdded)) || 0) < 1_000 * toleratedSeconds(tolerations, taint);
    const matches = predicates?.some((each) => selects(each.requiredClusterSelector?.labelSelector, metadata.labels));
    return (matches ?? true) && ((spec as { taints?: Taint[] }).taints ?? []).every(isTolerated);
  };
  const names = clusters.filter(fits).map(pathOf);
  const steady = [...before.filter((name) => names.includes(name)), ...names.filter((name) => !before.includes(name))];
  return steady.slice(0, numberOfClusters ?? Infinity).sort();
}
