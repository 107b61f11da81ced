import { appliedWorks } from '../../domain/orphans/names.js';
import { hubSecret, klusterlets, secrets } from './klusterlet.js';

const { group, plural } = appliedWorks;

/** What orphan handling does in a member cluster. */
export const orphanRights: { group: string; resource: string; verbs: string[] }[] = [
  { group, resource: plural, verbs: ['get', 'list', 'watch', 'patch', 'delete'] },
  { group, resource: `${plural}/status`, verbs: ['patch'] },
];

/** What following a klusterlet reads. */
export const klusterletRights = [
  { group: klusterlets.group, resource: klusterlets.plural, verbs: ['get'] },
  { group: secrets.group, resource: secrets.plural, ...hubSecret, verbs: ['get'] },
];
