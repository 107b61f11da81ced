import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { eventually } from '../harness/member.js';
import { useStories } from './explain.js';

const { world, twice, json } = useStories();

const listed = async (query: string) => {
  const ids = [];
  for await (const { workflowId } of world.temporal.workflow.list({
    query: `ExecutionStatus = 'Running' AND ${query}`,
  }))
    ids.push(workflowId);
  return ids;
};

describe.concurrent('a cluster that failed twice', () => {
  test('explain gives its last beat, each transition with time and cause, and the next deadline, across runs', async () => {
    expect((await twice.runs()).length).toBeGreaterThan(1);
    const explanation = await json('explain', twice.name);
    const { standing } = twice.object.status;
    const transitions = explanation.timeline.filter(({ reason }) => reason);
    expect(transitions.map(({ kind }) => kind)).toEqual(['ready', 'silent', 'ready', 'silent']);
    expect(transitions.map(({ reason, time }) => [reason, Date.parse(time)])).toEqual(
      (await twice.events()).map(({ reason, eventTime }) => [reason, Date.parse(eventTime)]),
    );
    expect(transitions[3]).toMatchObject({
      settings: { gracePeriod: '3s' },
      evidence: { beat: { seq: explanation.lastBeat.seq } },
    });
    expect(Date.parse(explanation.lastBeat.time)).toBe(standing.beatAtMs);
    expect(Date.parse(explanation.next.time)).toBe(standing.notReadySinceMs + 3_600_000);
    expect(explanation.clockSkewMs).toBeLessThanOrEqual(-600_000);
    expect((await twice.events()).at(-1).note).toContain(explanation.url);
  });

  test("explain's text is plain, whatever a hold's reason says", async () => {
    const { code, stdout, stderr } = await world.run('explain', 'held');
    expect(stdout).toMatch(/Next: +the eviction is due, and waits\. Held: .*<b>bold<\/b>/);
    expect(stdout).toMatch(/^·*─+░+$/m);
    expect([code, stderr, stdout.includes('\x1b')]).toEqual([0, '', false]);
  });

  test('the workflow list is a view of the fleet, also after continue-as-new', async () => {
    const soon = new Date(Date.now() + 7_200_000).toISOString();
    const query = `RollcallState = 'silent' AND RollcallPlatform = 'native' AND RollcallGroup = 'north' AND RollcallNextDeadline < '${soon}'`;
    await eventually(async () => expect(await listed(query)).toEqual(['cluster:twice.example']));
  });

  test('the server takes each query in the docs', async () => {
    const docs = readFileSync(new URL('../../docs/operating.md', import.meta.url), 'utf8');
    const queries = [...docs.matchAll(/\? +\| `(Rollcall.*)`/g)].map(([, query]) => query!);
    await eventually(async () => {
      const found = await Promise.all(queries.map(async (query) => (await listed(query)).sort().join()));
      expect(found).toEqual(['cluster:held,cluster:twice.example', '', '', 'cluster:twice.example', 'cluster:held']);
    });
  });

  test('replay --all checks and saves every running workflow', async () => {
    const dir = `${world.stack.dir}/saved`;
    const { ok, runs } = await json('replay', '--all', '--save', dir);
    expect(runs.map(({ workflowId }) => workflowId)).toEqual(
      expect.arrayContaining(['cluster:held', 'cluster:twice.example']),
    );
    expect(readdirSync(dir)).toHaveLength(runs.length);
    expect(ok).toBe(true);
  });

  test('an unknown cluster gets one line', async () => {
    expect(await world.run('explain', 'nobody')).toEqual({
      code: 1,
      stdout: '',
      stderr: 'error: no history of nobody: Temporal has no workflow cluster:nobody in namespace default\n',
    });
  });
});

test('summaries tell the story, and current details survive continue-as-new', async () => {
  const summaries = (await twice.runs()).flat().flatMap(({ userMetadata }) => userMetadata?.summary?.data ?? []);
  expect(summaries.map((data) => JSON.parse(Buffer.from(data).toString()))).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^see whether to mark Unknown: last heard 20\S+, over [\d.]+s ago/),
      expect.stringMatching(/^see whether to mark Ready: healthy since 20\S+, after [\d.]+s of silence$/),
      expect.stringMatching(/^silent \(NoWitness\), last heard 20\S+, [\d.]+s before the verdict/),
    ]),
  );
  const names = (await twice.runs()).flat().map((event) => event.workflowExecutionSignaledEventAttributes?.signalName);
  expect(names).toContain('heartbeatMissing');
  const { currentDetails } = await twice.workflow.query<any>('__temporal_workflow_metadata');
  expect(currentDetails).toMatch(/State:\*\* silent.*Next deadline:\*\* eviction delay ends at/s);
});
