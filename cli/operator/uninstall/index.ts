import { JournalStream } from '../../../clients/journal.js';
import type { Client } from '@temporalio/client';
import { workerAnswers } from '../../../clients/owners.js';
import type { Store } from '../../../clients/store.js';
import type { TemporalSettings } from '../../../clients/temporal.js';
import { sleep } from '../../../clients/waiting.js';
import { pulsePeriodMs, takeoverAfterMs } from '../../../domain/relay/pulse.js';
import type { HubValues, Servers } from '../../connect.js';
import { note, printLines, warn } from '../../output/print.js';
import { formatTable } from '../../output/table.js';
import { forEach, throwFailures } from '../each.js';
import { guardSteps, objectSteps } from './objects.js';
import type { Step } from './step.js';
import { workflowsToEnd, terminateStep } from './workflows.js';

class HubIsRunning extends Error {
  override readonly name = 'HubIsRunning';
}

/** Long enough for a standby replica to take over the pulse of one that has just stopped. */
const listenMs = takeoverAfterMs + 2 * pulsePeriodMs;

export async function uninstall(servers: Servers<HubValues & TemporalSettings>, dryRun: boolean): Promise<void> {
  const [kube, store, temporal, hub] = await Promise.all([
    servers.kube(),
    servers.store(),
    servers.temporal(),
    servers.hub(),
  ]);
  note('Listening for a running hub');
  const sign = await signOfHub(store, temporal);
  if (sign) {
    const message = `A hub is running (${sign}), and would put everything back. Stop every replica first.`;
    if (!dryRun) throw new HubIsRunning(message);
    warn(message);
  }

  const streams = [await new JournalStream(store).info(), await store.streamInfo()].flatMap(
    (info) => info?.config.name ?? [],
  );
  const deleteStep = (name: string): Step => ({
    subject: `Stream ${name}`,
    done: 'deleted',
    run: () => store.manager.streams.delete(name),
  });
  // The beat store goes last: until then it tells a second attempt which platform the hub ran on.
  const stages: [string, Step[]][] = [
    ['Terminating workflows', (await workflowsToEnd(temporal)).map((id) => terminateStep(temporal, id))],
    ['Removing the guard', await guardSteps(kube, hub.reading.platform)],
    [
      'Removing marks',
      await objectSteps(kube, hub.reading.platform, hub.facts.argocdSkip ? hub.facts.argocdNamespace : undefined),
    ],
    ['Deleting the streams', streams.map(deleteStep)],
  ];
  if (stages.every(([, steps]) => steps.length === 0)) note('There is nothing to remove');

  for (const [what, steps] of stages) {
    const finished = new Set<Step>(dryRun ? steps : []);
    const failures = dryRun ? [] : await forEach(what, steps, (step) => step.run().then(() => finished.add(step)));
    const lines = steps
      .filter((step) => finished.has(step))
      .map(({ subject, done }) => [`${subject}: ${done}${dryRun ? ' (dry run)' : ''}`]);
    printLines(formatTable([], lines));
    throwFailures(failures);
  }
  note(
    "Not removed by this command: the label on Argo CD's cluster Secrets, ClusterProfiles, the CRD, Temporal's search attributes and " +
      'closed histories, and whatever is in member clusters.',
  );
}

/** A hub that is cut off from one of the two servers is still seen by the other. */
async function signOfHub(store: Store, temporal: Client): Promise<string | undefined> {
  const lastPulse = async (): ReturnType<Store['lastPulse']> =>
    (await store.streamInfo()) ? store.lastPulse() : undefined;
  async function pulses(): Promise<string | undefined> {
    const first = await lastPulse();
    for (const endMs = performance.now() + listenMs; performance.now() < endMs;) {
      await sleep(250);
      const pulse = await lastPulse();
      if (pulse && pulse.seq !== first?.seq && pulse.tenure !== 'released')
        return `replica ${pulse.holder} writes the pulse`;
    }
    return undefined;
  }
  const [workflowId] = await workflowsToEnd(temporal);
  const [pulsing, working] = await Promise.all([
    pulses(),
    workflowId !== undefined && workerAnswers(temporal, workflowId, listenMs),
  ]);
  return pulsing ?? (working ? 'its Temporal worker answers' : undefined);
}
