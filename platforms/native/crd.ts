import type { Resource } from '../../clients/kubernetes/objects.js';
import { longestTimingMs, type TimingName, timingNames, timingRules } from '../../domain/liveness/policy.js';
import { formatDuration } from '../../domain/text/duration.js';
import { timingHelp } from './timings.js';

export const clusterResource: Resource = {
  group: 'rollcall.dev',
  version: 'v1alpha1',
  plural: 'clusters',
  kind: 'Cluster',
};

const text = { type: 'string' };
const time = { type: 'string', format: 'date-time' };

const goDuration = '^[-+]?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$';

/**
 * A value that is already stored may stay, whatever it is. The API server's own allowance for that does not cover the
 * status before 1.33. `oldSelf` is an optional from 1.30, and the plain value in 1.29. Both of those would refuse
 * the same test with `==` as too costly.
 */
const unchanged = 'dyn(oldSelf) in [dyn(optional.of(self)), dyn(self)]';

/** Takes just what `applyOverrides` does. */
function timing(name: TimingName): object {
  const { minMs, never } = timingRules[name];
  const [least, most] = [formatDuration(minMs), formatDuration(longestTimingMs)];
  const value = 'duration(self.trim())';
  const allowed = [
    unchanged,
    "self == ''",
    ...(never ? ["self.trim().lowerAscii() == 'never'"] : []),
    `self.trim().matches('${goDuration}') && ${value} >= duration('${least}') && ${value} <= duration('${most}')`,
  ];
  const message = `must be a duration from ${least} to ${most}, such as 90s, 5m or 24h${never ? ', or never' : ''}`;
  return {
    ...text,
    description: timingHelp[name],
    // It bounds the rule's cost.
    maxLength: 256,
    'x-kubernetes-validations': [{ rule: allowed.join(' || '), optionalOldSelf: true, message }],
  };
}

const apiServer = {
  type: 'object',
  description: "Where the hub asks the cluster's API server whether it is alive, before an eviction.",
  required: ['url'],
  properties: {
    url: {
      ...text,
      maxLength: 2048,
      description: 'Such as https://api.example.com:6443.',
      'x-kubernetes-validations': [
        { rule: "self.lowerAscii().startsWith('https://')", message: 'must begin with https://' },
      ],
    },
    caBundle: { ...text, description: "The CA that signed the API server's certificate: PEM, or PEM in base64." },
    secretRef: {
      type: 'object',
      description: 'A Secret with credentials for the cluster. Without one the hub asks anonymously.',
      required: ['namespace', 'name'],
      properties: { namespace: { ...text, minLength: 1 }, name: { ...text, minLength: 1 } },
    },
  },
};

const spec = {
  type: 'object',
  default: {},
  description: "Durations are Go's, such as 90s. One that is left out is the hub's.",
  'x-kubernetes-validations': [
    { rule: '!has(self.agentless) || !self.agentless || has(self.apiServer)', message: 'agentless needs apiServer' },
  ],
  properties: {
    accepted: {
      type: 'boolean',
      default: true,
      description: 'While false, the agent does not beat and no countdown runs.',
    },
    ...Object.fromEntries(timingNames.map((name) => [name, timing(name)])),
    agentless: {
      type: 'boolean',
      description: 'The cluster runs no agent, so the hub probes apiServer in every interval.',
    },
    apiServer,
    taints: {
      type: 'array',
      description: "rollcall adds and removes its own three, and keeps anyone else's.",
      // Each taint has its own owner, so a server-side apply neither conflicts with rollcall's nor removes them.
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['key', 'effect'],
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
    names: { plural: 'clusters', singular: 'cluster', shortNames: ['rcc'], kind: 'Cluster', listKind: 'ClusterList' },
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
