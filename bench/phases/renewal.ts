import { connectTemporal, within } from '../../clients/temporal.js';
import { clusterWorkflowId, taskQueue } from '../../domain/protocol/names.js';
import type { ClusterState } from '../../domain/protocol/state.js';
import { mapValues, sum } from '../measure/stats.js';
import { countersCaughtUp } from '../measure/temporal.js';
import { pick } from '../names.js';
import { inParallel, spreadOver } from '../pacing.js';
import { pass } from '../progress.js';
import type { Rig } from '../rig.js';
import { measureWindow, type Window } from './window.js';

/** The cost of one workflow's daily continue-as-new and review, which no short window holds. */
export interface Renewal {
  sample: number;
  cpuMs: Record<string, number>;
  actions: number;
  kubernetesWrites: number;
}

const perSecond = 8;

/**
 * A run cannot be aged, so each of a sample is replaced as continue-as-new would replace it: one call closes it and
 * starts another with the same state and a review owed. What the steady state costs meanwhile is taken off.
 */
export async function measureRenewal(rig: Rig, steady: Window): Promise<Renewal> {
  const { address: temporalAddress, namespace: temporalNamespace } = rig.stack.temporal;
  const client = await connectTemporal({ temporalAddress, temporalNamespace });
  try {
    const spanMs = rig.options.windowMs / 6;
    const renewals: (() => Promise<unknown>)[] = [];
    await inParallel(pick(rig.names, Math.ceil((perSecond * spanMs) / 1000)), 4, async (name) => {
      const workflowId = clusterWorkflowId(name);
      const handle = client.workflow.getHandle(workflowId);
      const actor = await within(client, 30_000, () => handle.query<ClusterState>('actor'));
      const { typedSearchAttributes } = await within(client, 30_000, () => handle.describe());
      renewals.push(() =>
        client.workflow.start('cluster', {
          workflowId,
          taskQueue,
          args: [{ ...actor, review: true }],
          workflowIdConflictPolicy: 'TERMINATE_EXISTING',
          typedSearchAttributes: typedSearchAttributes.getAll().filter(({ key }) => /^rollcall/i.test(key.name)),
        }),
      );
    });
    await countersCaughtUp(rig.stack.temporal);

    const window = await measureWindow(rig, async () => {
      await spreadOver(renewals, spanMs, (renew) => within(client, 30_000, renew));
      await pass(2_000, 'letting the reviews end');
    });
    const sample = renewals.length;
    const each = (during: number, usual: number): number =>
      Math.max(0, during - (usual * window.usage.spanMs) / steady.usage.spanMs) / sample;
    const actions = ({ temporal }: Window): number => sum(Object.values(temporal.actions));
    return {
      sample,
      cpuMs: mapValues(window.usage.cpuMs, (ms, name) => each(ms, steady.usage.cpuMs[name] ?? 0)),
      actions: each(actions(window), actions(steady)),
      kubernetesWrites: window.kubernetesWrites,
    };
  } finally {
    await client.connection.close();
  }
}
