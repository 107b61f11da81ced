import { z } from 'zod';
import type { KubeObject, Resource } from '../clients/kubernetes/objects.js';
import type { Right } from './platform.js';

/** The ClusterProfile API of SIG Multicluster. Each profile has one manager, and no other may write to it. */

export const clusterProfiles: Resource = {
  group: 'multicluster.x-k8s.io',
  version: 'v1alpha1',
  plural: 'clusterprofiles',
  kind: 'ClusterProfile',
};

export const manager = 'rollcall';
export const managerLabel = 'x-k8s.io/cluster-manager';

const managerShape = z.object({ clusterManager: z.object({ name: z.string() }) });

/** By the field, which cannot be changed, and not by the label, which can. */
export const isOwnProfile = ({ spec }: KubeObject): boolean =>
  managerShape.safeParse(spec).data?.clusterManager.name === manager;

export function profileRights(namespace: string): Right[] {
  const { group, plural } = clusterProfiles;
  return [
    { group, resource: plural, verbs: ['list', 'watch', 'create', 'patch', 'delete'], namespace },
    { group, resource: `${plural}/status`, verbs: ['patch'], namespace },
  ];
}
