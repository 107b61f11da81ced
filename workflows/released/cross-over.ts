import { defineSignal, makeContinueAsNewFunc, patched, setHandler } from '@temporalio/workflow';

/** Gives a test of whether the hub has asked this run to cross over. A released worker ignored that signal. */
export function listenForCrossOver(): () => boolean {
  let asked = false;
  setHandler(defineSignal('crossOver'), () => void (asked = patched('cross-over')));
  return () => asked;
}

/** Continues as new on the task queue of format 2, whose workflows take this state as it is. */
export const crossOver = (state: object): Promise<never> => makeContinueAsNewFunc({ taskQueue: 'rollcall-2' })(state);
