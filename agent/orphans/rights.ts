import { appliedWorks } from '../../domain/orphans/names.js';

const { group, plural } = appliedWorks;

/** What orphan handling does in a member cluster. */
export const orphanRights: { group: string; resource: string; verbs: string[] }[] = [
  { group, resource: plural, verbs: ['get', 'list', 'watch', 'patch', 'delete'] },
  { group, resource: `${plural}/status`, verbs: ['patch'] },
];
