import { workflowInfo } from '@temporalio/workflow';
import { limits } from './rules/limits.js';

/** Old runs end even when they are short, so that code kept only to replay them can be removed. */
export const runIsOld = (): boolean => Date.now() - workflowInfo().runStartTime.getTime() >= limits.runAgeMs;

/** Whether to continue as new. Short histories are quick to replay, which every miss of the worker's cache does. */
export function runIsFull(): boolean {
  const { continueAsNewSuggested, historyLength } = workflowInfo();
  return continueAsNewSuggested || historyLength >= limits.historyEvents || runIsOld();
}
