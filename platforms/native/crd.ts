import type { Resource } from '../../clients/kubernetes/objects.js';
import { timingHelp } from './timings.js';

export const clusterResource: Resource = {
  group: 'rollcall.dev',
  version: 'v1alpha1',
  plural: 'clusters',
  kind: 'Cluster',
};

const text = { type: 'string' };
const time = { type: 'string', format: 'date-time' };

const spec = {
  type: 'object',
  default: {},
  description: "Durations are Go's, such as 90s. One that is left out, or cannot be used, is the hub's.",
  properties: {
    accepted: {
      type: 'boolean',
      default: true,
      description: 'While false, the agent does not beat and no countdown runs.',
    },
    ...Object.fromEntries(Object.entries(timingHelp).map(([name, description]) => [name, { ...text, description }])),
    taints: {
      type: 'array',
      description: "rollcall adds and removes its own three, and keeps anyone else's.",
      items: {
        type: 'object',
        required: ['key', 'effect'],
        properties: { key: text, value: text, effect: text, timeAdded: time },
      },
    },
  },
};

const status = {
  type: 'object',
  properties: {
    conditions: {
      type: 'array',
      description: 'Ready is absent until the first verdict.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
      items: {
        type: 'object',
        required: ['type', 'status'],
        properties: {
          type: text,
          status: { ...text, enum: ['True', 'False', 'Unknown'] },
          reason: text,
          message: text,
          lastTransitionTime: time,
          observedGeneration: { type: 'integer', format: 'int64' },
        },
      },
    },
    clusterId: { ...text, description: 'The id of the cluster that this name is bound to.' },
    evictionDueTime: { ...time, description: 'When the eviction delay ends, while one runs.' },
    standing: {
      type: 'object',
      description: "The hub's own record, from which a lost workflow is rebuilt. Not for editing.",
      'x-kubernetes-preserve-unknown-fields': true,
      // It has one writer. Tracking an owner for each of its fields would make every write dearer.
      'x-kubernetes-map-type': 'atomic',
    },
  },
};

const ready = (field: string): string => `.status.conditions[?(@.type=="Ready")].${field}`;

export const clusterCrd = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'clusters.rollcall.dev' },
  spec: {
    group: clusterResource.group,
    scope: 'Cluster',
    names: { plural: 'clusters', singular: 'cluster', kind: 'Cluster', listKind: 'ClusterList' },
    versions: [
      {
        name: clusterResource.version,
        served: true,
        storage: true,
        subresources: { status: {} },
        additionalPrinterColumns: [
          { name: 'State', type: 'string', jsonPath: '.metadata.labels.rollcall\\.dev/state' },
          { name: 'Ready', type: 'string', jsonPath: ready('status') },
          { name: 'Reason', type: 'string', jsonPath: ready('reason') },
          { name: 'Since', type: 'date', jsonPath: ready('lastTransitionTime') },
          { name: 'Eviction due', type: 'string', jsonPath: '.status.evictionDueTime' },
          {
            name: 'Waiting',
            type: 'string',
            priority: 1,
            jsonPath: '.metadata.annotations.rollcall\\.dev/eviction-waiting',
          },
          { name: 'Accepted', type: 'boolean', priority: 1, jsonPath: '.spec.accepted' },
          { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' },
        ],
        schema: {
          openAPIV3Schema: {
            type: 'object',
            description: 'A member cluster whose heartbeats rollcall watches.',
            properties: { spec, status },
          },
        },
      },
    ],
  },
};
