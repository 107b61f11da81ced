import { readFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { explain } from '../../domain/history/explain.js';
import { whatIf } from '../../domain/history/what-if.js';
import { chronicleOf } from '../../reports/history/chronicle.js';
import { readRecording } from '../../reports/history/file.js';
import { withReplayer } from '../../reports/history/replayer.js';
import { rollcall } from '../harness/world.js';
import { fixture, fixtureNames, fixturesDir, folders } from './fixtures.js';

const bundleOf = (name: string) => readFileSync(new URL(`../../dist/${name}.js`, import.meta.url), 'utf8');
const [current, released] = [bundleOf('workflow-bundle'), bundleOf('workflow-bundle-released')];
const bundles = { current: { code: current }, released: { code: released } };

/** But for `owner`, which has no commands to replay. */
const kinds = (folder: string) =>
  readFileSync(new URL(`../../${folder}/index.ts`, import.meta.url), 'utf8').match(/(?<=export \{ )(?!owner)\w+/g);

describe.each(folders)('the histories in %s', (folder) => {
  const read = (name: string) => readRecording(fixture(name, folder));
  const readAll = () => Promise.all(fixtureNames(folder).map(read));
  const explained = async (name: string) => explain(chronicleOf(await read(name)));

  test('this code replays every recorded history; if not, it would break running workflows', async () => {
    const { code, stdout } = await rollcall(['replay', fixturesDir(folder), '-o', 'json']);
    const { runs } = JSON.parse(stdout);
    expect(runs.filter(({ mismatch }) => mismatch)).toEqual([]);
    expect(runs).toHaveLength((await readAll()).flatMap(({ runs }) => runs).length);
    expect(code).toBe(0);
  });

  test('a run replays at whatever event it was saved, also before any hub has worked on it', async () => {
    const { workflowId, runs } = await read('silent');
    await withReplayer(bundles, async (replay) => {
      for (let length = 1; length <= 16; length++)
        expect(
          await replay(workflowId, { ...runs[0]!, events: runs[0]!.events.slice(0, length) }),
          `${length}`,
        ).toBeUndefined();
    });
  });

  test('each kind of workflow has been recorded', async () => {
    const types = new Set((await readAll()).flatMap(({ runs }) => runs.map(({ workflowType }) => workflowType)));
    expect([...types].sort()).toEqual(kinds(folder === 'format-1' ? 'workflows/released' : 'workflows'));
  });

  test.each(fixtureNames(folder).filter((name) => !/^(fleet|orphans|incident)/.test(name)))(
    'the rules reproduce %s',
    async (name) => {
      const recording = await read(name);
      const { actual, other, reproduced } = whatIf(chronicleOf(recording), {});
      expect(actual).not.toEqual([]);
      expect(other).toEqual(actual);
      expect(reproduced).toBe(true);
    },
  );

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
    for (const name of fixtureNames(folder)) {
      const text = readFileSync(fixture(name, folder), 'utf8').replace(/"data":"(.*?)"/g, (_, data) => atob(data));
      for (const trace of [`@${hostname()}`, `${homedir()}/`, `${tmpdir()}/`, 'node_modules', '"identity"'])
        expect(text, name).not.toContain(trace);
    }
  });
});

describe('a change of behaviour is caught, at the event where it first shows', () => {
  test.each([
    [
      'another activity at a deadline',
      'format-1',
      "eviction: 'requestEviction'",
      "eviction: 'check'",
      'requestEviction',
    ],
    ['a rule that moves a deadline', 'format-1', '+ policy.evictionDelayMs', '+ 9e6', 'requestEviction'],
    ['another activity for a permit', 'recorded', "own('evict')", "own('check')", 'evict'],
    [
      'a timer that comes later',
      'recorded',
      'look.afterCountdownMs ?? -Infinity',
      'look.afterCountdownMs ? 9e6 : -Infinity',
      'requestEviction',
    ],
    [
      'code that throws',
      'format-1',
      "requestEviction: 'ask to evict'",
      "get requestEviction() { throw new Error('oops'); }",
      'requestEviction',
    ],
  ])('%s, in %s', async (_, folder, from, to, activity) => {
    const { workflowId, runs } = await readRecording(fixture('evicted', folder));
    const scheduled = runs[0]!.events.find(
      (e) => e.activityTaskScheduledEventAttributes?.activityType?.name === activity,
    );
    const changed = { current: { code: current.replace(from, to) }, released: { code: released.replace(from, to) } };
    expect(await withReplayer(changed, (replay) => replay(workflowId, runs[0]!))).toMatchObject({
      eventId: Number(scheduled!.eventId),
      eventType: 'ActivityTaskScheduled',
      activity,
    });
  });
});

test('the workflows hold none of the rules, so a change of a rule cannot break a replay', () => {
  const modulesOf = (code: string) => new Set(code.match(/\.\/dist\/[\w/-]+(?=\.js)/g));
  const rules = (code: string) => [...modulesOf(code)].filter((path) => /liveness|eviction|relay|rules/.test(path));
  expect(rules(released)).toContain('./dist/workflows/released/rules/judge');
  expect(rules(current)).toEqual([]);
  expect([...modulesOf(released)].filter((path) => !/workflows\/released/.test(path))).toEqual([]);
});
