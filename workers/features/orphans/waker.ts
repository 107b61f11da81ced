import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import pMap from 'p-map';
import { within } from '../../../clients/temporal.js';
import { repeat } from '../../../clients/waiting.js';
import { settingsHash } from '../../../domain/liveness/policy.js';
import { newOrphansState } from '../../../domain/orphans/state.js';
import { orphansWorkflowId } from '../../../domain/orphans/names.js';
import type { Moment } from '../../../domain/relay/member.js';
import type { Hub, Part } from '../parts.js';
import type { OrphanView } from './view.js';
import type { Inventories } from './inventories.js';

const restartAfterMs = 15_000;

/** Signals a cluster's orphans workflow, or starts it, when anything that it acts on has changed. */
export function workflowWaker(hub: Hub, orphanView: OrphanView, inventories: Inventories): Part {
  const { view, temporal, log } = hub;
  const told = new Map<string, { state: string; lasting: boolean; atMs: number }>();

  /** Undefined for a cluster that needs no workflow. */
  function newsOf(name: string, moment: Moment): { state: string; lasting: boolean } | undefined {
    const member = view.members.get(name);
    const pending = orphanView.pending.get(name);
    const finding = member && inventories.findingOf(member);
    const { orphans = 0, returned = 0, unowned = 0 } = finding ?? {};
    if (!pending && orphans + returned + unowned === 0) return undefined;
    const state = [
      member && settingsHash(member.cluster),
      finding?.fingerprint,
      pending !== undefined,
      member && orphanView.gate(member, moment).wait,
      // An agent that is back has a new digest.
      member && pending?.problem !== undefined && inventories.digestOf(member),
    ];
    return { state: JSON.stringify(state), lasting: orphans > 0 || (pending?.count ?? 0) > 0 };
  }

  async function wake({ name, state, lasting }: { name: string; state: string; lasting: boolean }): Promise<void> {
    const options = { workflowId: orphansWorkflowId(name), taskQueue: hub.taskQueue(), args: [newOrphansState(name)] };
    // With nothing new, a start brings back a workflow that was lost, and adds nothing to a running one's history.
    await within(temporal, 5_000, (): Promise<unknown> =>
      told.get(name)?.state === state
        ? temporal.workflow.start('orphans', options)
        : temporal.workflow.signalWithStart('orphans', { ...options, signal: 'changed', signalArgs: [] }),
    ).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
    told.set(name, { state, lasting, atMs: performance.now() });
  }

  async function check(): Promise<void> {
    const moment = view.moment();
    if (!hub.isActive()) return told.clear();
    if (!moment || !orphanView.loaded) return;
    const members = [...view.members.values()].map(({ cluster }) => cluster.name);
    const names = new Set([...members, ...orphanView.pending.keys(), ...told.keys()]);
    // The larger the number of workflows, the more rarely each is started in vain.
    const quietMs = Math.max(restartAfterMs, 200 * told.size);
    const due = [...names].flatMap((name) => {
      const news = newsOf(name, moment);
      const last = told.get(name);
      if (!news) told.delete(name);
      if (!news || (last?.state === news.state && !(news.lasting && performance.now() - last.atMs >= quietMs)))
        return [];
      return [{ name, ...news }];
    });
    await pMap(due, wake, { concurrency: 4 });
  }
  return {
    run: (signal) => repeat("wake the orphans' workflows", () => 200, check, log, signal),
    wards: () =>
      [...told].flatMap(([name, news]) =>
        news.lasting ? { workflowId: orphansWorkflowId(name), restart: () => wake({ name, ...news }) } : [],
      ),
  };
}
