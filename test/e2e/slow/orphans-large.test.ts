import { defaultPayloadConverter, tsToMs } from '@temporalio/common';
import pMap from 'p-map';
import { afterAll, expect, test } from 'vitest';
import { appliedWorks } from '../../../domain/orphans/names.js';
import { eventually } from '../../harness/member.js';
import { ocm, ocmHub, patiently, Site } from '../../harness/orphans.js';
import { useWorld } from '../../harness/world.js';

const world = useWorld({ crds: ocm.crds, resource: ocm.resource, hub: { ...ocmHub, mode: 'observe' } });
let site: Site;
afterAll(() => site?.stopAgent());

test(
  "5,000 orphans in one cluster fit NATS's and Temporal's limits, and go on one permit",
  { timeout: 400_000 },
  async () => {
    site = await new Site(world, world.kube, 'large').join('0s');
    // Long enough that the inventory would not fit in one message.
    const works = Array.from({ length: 5_000 }, (_, at) => `an-application-with-a-long-name-${at}`);
    await pMap(works, (work) => site.addRecord(work), { concurrency: 16 });
    await site.addWork('stays');
    await site.addRecord('stays');
    await site.startAgent();
    await site.waits(/^Announced/);
    expect(await site.pending()).toMatchObject({ count: 5_000, orphans: { length: 5_000 } });
    const { items } = await world.kube.list(appliedWorks, patiently);
    expect(items.filter(({ metadata, status }) => metadata.annotations ?? status)).toEqual([]);

    await world.hub.process.stop();
    world.hub = await world.startHub({ mode: 'enforce', takeOver: true });
    await expect.poll(() => site.pending(), { timeout: 300_000, interval: 1_000 }).toBeUndefined();
    const left = await world.kube.list(appliedWorks, patiently);
    expect(left.items.map(({ metadata }) => metadata.name)).toEqual([site.ref('stays').name]);

    await eventually(async () => expect((await site.workflow.describe()).status.name).toBe('COMPLETED'));
    // Every run, since the last one may have seen only the end of the deletions.
    const runs = [];
    for await (const { workflowId, runId } of world.temporal.workflow.list({ query: "WorkflowId = 'orphans:large'" }))
      runs.push(world.temporal.workflow.getHandle(workflowId, runId));
    const events = (await Promise.all(runs.map((run) => run.fetchHistory()))).flatMap((history) => history.events!);
    const permits = events.filter((event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'permit');
    // A look that a busy machine cuts short gives up its permit. No other look may need a new one.
    const cutShort = events.filter((event) => {
      const [result] = event.activityTaskCompletedEventAttributes?.result?.payloads ?? [];
      if (!result) return event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
      const { problem, wait } = defaultPayloadConverter.fromPayload<any>(result);
      return problem !== undefined || ![undefined, 'Announced', 'RateLimited'].includes(wait);
    });
    // The claim stands until the look that takes a permit has ended, so one that outlasts its permit draws another.
    const takenAtMs = events.flatMap(({ activityTaskCompletedEventAttributes: completed, eventTime }) => {
      const [result] = completed?.result?.payloads ?? [];
      return result && defaultPayloadConverter.fromPayload<any>(result).usedPermit ? tsToMs(eventTime) : [];
    });
    const outlasted = permits.filter(({ workflowExecutionSignaledEventAttributes: signalled, eventTime }) => {
      const { untilMs } = defaultPayloadConverter.fromPayload<any>(signalled!.input!.payloads![0]!);
      const [endedAtMs = 0] = takenAtMs.filter((atMs) => atMs > tsToMs(eventTime)).sort();
      return endedAtMs > untilMs - 2_000;
    });
    expect(permits.length).toBeGreaterThanOrEqual(1);
    expect(permits.length).toBeLessThanOrEqual(1 + cutShort.length + outlasted.length);
    const sizes = events.flatMap((event) => {
      const payloads =
        event.activityTaskScheduledEventAttributes?.input ?? event.activityTaskCompletedEventAttributes?.result;
      return payloads?.payloads?.map(({ data }) => data!.length) ?? [];
    });
    // Temporal warns at 512 KiB a payload, and at 10 MiB a history.
    expect(Math.max(...sizes)).toBeGreaterThan(5_000);
    expect(Math.max(...sizes)).toBeLessThan(128 * 1024);
    for (const run of runs) expect((await run.describe()).historySize).toBeLessThan(5 * 1024 * 1024);
  },
);
