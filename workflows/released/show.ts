import type { SearchAttributeUpdatePair } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import type { Actor } from './rules/actor.js';
import { searchAttributes } from './rules/search.js';
import { stateOf } from './rules/standing.js';
import { details, nextDeadline } from './rules/story.js';

/** Shows the actor in the Temporal UI. Search attributes cost an event, so they wait until it has nothing to do. */
export function show(actor: Actor, busy: boolean): void {
  setCurrentDetails(details(actor));
  if (busy || !actor.known) return;

  const { state, group, nextDeadline: deadline } = searchAttributes;
  const current = workflowInfo().typedSearchAttributes;
  const atMs = nextDeadline(actor.known)?.atMs;
  const updates: SearchAttributeUpdatePair[] = [];
  if (current.get(state) !== stateOf(actor.known.standing))
    updates.push({ key: state, value: stateOf(actor.known.standing) });
  if (current.get(group) !== actor.known.cluster.group)
    updates.push({ key: group, value: actor.known.cluster.group ?? null });
  if (current.get(deadline)?.getTime() !== atMs)
    updates.push({ key: deadline, value: atMs === undefined ? null : new Date(atMs) });
  if (updates.length > 0) upsertSearchAttributes(updates);
}
