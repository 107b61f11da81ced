import type { DraftObject } from '../../clients/kubernetes/objects.js';
import { clusterProfiles } from '../../platforms/profiles.js';
import { conditions, fields, smallCrd, text } from './crd.js';

const clusterManager = {
  type: 'object',
  required: ['name'],
  properties: { name: text },
  'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'cannot be changed' }],
};

export const clusterProfileCrd: DraftObject = smallCrd(clusterProfiles, 'Namespaced', {
  spec: fields({ displayName: text, clusterManager }, ['clusterManager']),
  status: fields({ conditions: conditions() }),
});
