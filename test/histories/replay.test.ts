import { readFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { explain } from '../../domain/history/explain.js';
import { whatIf } from '../../domain/history/what-if.js';
import { chronicleOf, isClusterRecording } from '../../reports/history/chronicle.js';
import { readRecording } from '../../reports/history/file.js';
import { withReplayer } from '../../reports/history/replayer.js';
import * as workflows from '../../workflows/index.js';
import { rollcall } from '../harness/world.js';
import { fixture, fixtureNames, fixturesDir } from './fixtures.js';

const bundle = readFileSync(new URL('../../dist/workflow-bundle.js', import.meta.url), 'utf8');
const recordings = await Promise.all(fixtureNames().map((name) => readRecording(fixture(name))));
const explained = async (name: string) => explain(chronicleOf(await readRecording(fixture(name))));

test('this code replays every recorded history; if not, it would break running workflows', async () => {
  const { code, stdout } = await rollcall(['replay', fixturesDir, '-o', 'json']);
  const { runs } = JSON.parse(stdout);
  expect(runs.filter(({ mismatch }) => mismatch)).toEqual([]);
  expect(runs).toHaveLength(recordings.flatMap(({ runs }) => runs).length);
  expect(code).toBe(0);
});

test('a run replays at whatever event it was saved, also before any hub has worked on it', async () => {
  const { workflowId, runs } = await readRecording(fixture('silent'));
  await withReplayer({ code: bundle }, async (replay) => {
    for (let length = 1; length <= 16; length++)
      expect(
        await replay(workflowId, { ...runs[0]!, events: runs[0]!.events.slice(0, length) }),
        `${length}`,
      ).toBeUndefined();
  });
});

test('each kind of workflow has been recorded', () => {
  const types = new Set(recordings.flatMap(({ runs }) => runs.map(({ workflowType }) => workflowType)));
  expect([...types].sort()).toEqual(Object.keys(workflows).sort());
});

describe('a change of behaviour is caught, at the event where it first shows', () => {
  test.each([
    ['another activity at a deadline', "eviction: 'requestEviction'", "eviction: 'check'", 'requestEviction'],
    [
      'a rule that moves a deadline',
      'notReadySinceMs + policy.evictionDelayMs',
      'notReadySinceMs + 9e6',
      'requestEviction',
    ],
    [
      'code that throws',
      "requestEviction: 'ask to evict'",
      "get requestEviction() { throw new Error('oops'); }",
      'requestEviction',
    ],
  ])('%s', async (_, from, to, activity) => {
    expect(bundle).toContain(from);
    const { workflowId, runs } = await readRecording(fixture('evicted'));
    const scheduled = runs[0]!.events.find(
      (e) => e.activityTaskScheduledEventAttributes?.activityType?.name === activity,
    );
    const mismatch = await withReplayer({ code: bundle.replace(from, to) }, (replay) => replay(workflowId, runs[0]!));
    expect(mismatch).toMatchObject({
      eventId: Number(scheduled!.eventId),
      eventType: 'ActivityTaskScheduled',
      activity,
    });
  });
});

test.each(recordings.filter(isClusterRecording))('the rules reproduce what happened to $workflowId', (recording) => {
  const { actual, other, reproduced } = whatIf(chronicleOf(recording), {});
  expect(actual).not.toEqual([]);
  expect(other).toEqual(actual);
  expect(reproduced).toBe(true);
});

test.each([
  ['ready', 'ready', [/^beat first heard/, /^ready/]],
  ['blip', 'ready', [/^gap/, /^beat resumed after a gap/]],
  ['silent', 'silent', [/^gap/, /^silent silent for .*gracePeriod=6s/]],
  ['evicted', 'evicted', [/^silent/, /^permit/, /^evicted not Ready for .*evictionDelay=3s/]],
  ['recovery', 'ready', [/^evicted/, /^beat resumed/, /^ready .*recoveryThreshold=1s/]],
  ['never-heard', 'silent', [/^waiting/, /^silent no beat in .*startupGracePeriod=8s/]],
  ['unhealthy', 'ready', [/^beat now unhealthy, EtcdDown/, /^unhealthy ill for .*no quorum/, /^evicted/, /^ready/]],
  ['held', 'evicted', [/^hold until 2099.*upgrade/, /^due .*Held/, /^hold released/, /^evicted/]],
  ['paused', 'evicted', [/^due .*Paused/, /^permit/, /^evicted/]],
  ['failing-writes', 'silent', [/^failed could not mark Unknown.*changes are frozen/, /^silent/]],
  ['webhook', 'silent', [/^silent/, /^told sent the webhook for silent after 2 attempts.*503/]],
  ['backlog', 'silent', [/^ready/, /^gap/, /^silent/]],
  ['backlog-failing', 'ready', [/^failed could not enrol.*changes are frozen/, /^ready/]],
  ['deaf-and-braked', 'silent', [/^deaf/, /^silent/, /^due .*Braked/]],
  ['continued', 'ready', [/^workflow started/, /^silent/, /^workflow continued as new/]],
  ['terminated', 'evicted', [/^silent/, /^workflow terminated/, /^workflow started/, /^evicted/]],
  ['deleted', 'deleted', [/^unfinished .*being deleted/, /^deleted/, /^workflow completed/]],
])('the history named %s tells that story', async (name, state, wanted) => {
  const explanation = await explained(name);
  let lines = explanation.timeline.map(({ kind, text }) => `${kind} ${text}`);
  for (const line of wanted) {
    expect(lines).toContainEqual(expect.stringMatching(line));
    lines = lines.slice(lines.findIndex((each) => line.test(each)) + 1);
  }
  expect(explanation.state).toBe(state);
});

test("an agent's clock that is 90 s ahead is reported", async () => {
  expect((await explained('ready')).clockSkewMs).toBeCloseTo(90_000, -4);
});

test('no fixture names a machine or its paths, inside its payloads or outside', () => {
  for (const name of fixtureNames()) {
    const text = readFileSync(fixture(name), 'utf8').replace(/"data":"(.*?)"/g, (_, data) => atob(data));
    for (const trace of [`@${hostname()}`, `${homedir()}/`, `${tmpdir()}/`, 'node_modules', '"identity"'])
      expect(text, name).not.toContain(trace);
  }
});
