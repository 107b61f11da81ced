import { connectTemporal, within } from '../../clients/temporal.js';
import { clusterWorkflowId } from '../../domain/protocol/names.js';
import type { ClusterState } from '../../domain/protocol/state.js';
import { mapValues } from '../measure/stats.js';
import { startUsage, type Usage } from '../measure/usage.js';
import { pick } from '../names.js';
import { inParallel, spreadOver } from '../pacing.js';
import { pass } from '../progress.js';
import type { Rig } from '../rig.js';

const perSecond = 8;

/**
 * The CPU, by process, of one workflow's daily continue-as-new and review, which no short window holds. A run cannot
 * be aged, so each of a sample is replaced as continue-as-new would replace it: one call closes it and starts another
 * with the same state and a review owed. What the steady state costs meanwhile is taken off.
 */
export async function measureRenewal(rig: Rig, steady: Usage): Promise<Record<string, number>> {
  const { address: temporalAddress, namespace: temporalNamespace } = rig.stack.temporal;
  const client = await connectTemporal({ temporalAddress, temporalNamespace });
  try {
    const spanMs = rig.options.windowMs / 8;
    const renewals: (() => Promise<unknown>)[] = [];
    await inParallel(pick(rig.names, Math.ceil((perSecond * spanMs) / 1000)), 4, async (name) => {
      const workflowId = clusterWorkflowId(name);
      const handle = client.workflow.getHandle(workflowId);
      const actor = await within(client, 30_000, () => handle.query<ClusterState>('actor'));
      const { type, taskQueue, typedSearchAttributes } = await within(client, 30_000, () => handle.describe());
      renewals.push(() =>
        client.workflow.start(type, {
          workflowId,
          taskQueue,
          args: [{ ...actor, review: true }],
          workflowIdConflictPolicy: 'TERMINATE_EXISTING',
          typedSearchAttributes: typedSearchAttributes.getAll().filter(({ key }) => /^rollcall/i.test(key.name)),
        }),
      );
    });

    const finish = startUsage(() => rig.pids(), rig.agents.pid);
    await spreadOver(renewals, spanMs, (renew) => within(client, 30_000, renew));
    await pass(2_000, 'letting the reviews end');
    const usage = finish();
    const usualMs = (name: string): number => ((steady.cpuMs[name] ?? 0) * usage.spanMs) / steady.spanMs;
    return mapValues(usage.cpuMs, (ms, name) => Math.max(0, ms - usualMs(name)) / renewals.length);
  } finally {
    await client.connection.close();
  }
}
