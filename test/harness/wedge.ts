import { taskQueue } from '../../domain/protocol/names.js';
import type { World } from './world.js';

/** Puts a run in a workflow's place whose every task fails. */
export const wedge = ({ temporal }: World, type: string, workflowId: string) =>
  temporal.workflow.start(type, {
    workflowId,
    taskQueue,
    args: [null],
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
  });
