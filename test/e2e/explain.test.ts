import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { chronicleOf } from '../../reports/history/chronicle.js';
import { readRecording } from '../../reports/history/file.js';
import { findPrograms } from '../../sandbox/programs/find.js';
import { chromiumPath, noChromium, openBrowser } from '../harness/browser.js';
import { eventually, type Member } from '../harness/member.js';
import { useWorld } from '../harness/world.js';
import { settled } from '../histories/fixtures.js';

const world = useWorld({
  hub: false,
  stack: {
    kubernetes: { controllers: ['namespace'] },
    temporal: { ui: true, uiPort: 0, dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 60 } },
  },
});

const hostile = '`![x](/x.png) [link](/away) <b>bold</b> \u001b[31m';
const json = async (...args: string[]) => JSON.parse((await world.run(...args, '-o', 'json')).stdout);
const listed = async (query: string) => {
  const ids = [];
  for await (const { workflowId } of world.temporal.workflow.list({
    query: `ExecutionStatus = 'Running' AND ${query}`,
  }))
    ids.push(workflowId);
  return ids;
};

let twice: Member;
let held: Member;

beforeAll(async () => {
  world.hub = await world.startHub({ temporalUiUrl: world.stack.temporal.uiUrl, perClusterMetrics: true });
  const labels = { 'topology.kubernetes.io/region': 'north' };
  const annotations = { 'rollcall.dev/hold-until': '2099-01-01T00:00:00Z', 'rollcall.dev/hold-reason': hostile };
  [twice, held] = await Promise.all([
    world.ready('twice.example', { evictionDelay: '1h' }, { labels }),
    world.ready('held', {}, { annotations }),
  ]);
  held.stopBeating();
  twice.stopBeating();
  await twice.reaches('silent');
  twice.startBeating(() => ({ sentAt: new Date(Date.now() - 600_000).toISOString() }));
  await twice.reaches('ready');
  // Signals that say nothing fill the history, so that the second failure is in a later run than the first.
  while ((await twice.runs()).length < 2) {
    await twice.workflow.signal('heartbeat', null);
    await settled(world, 'cluster:twice.example');
  }
  twice.stopBeating();
  await twice.reaches('silent');
  await eventually(() => expect(held.waiting).toMatch('Held'));
  await Promise.all([twice, held].map(({ name }) => settled(world, `cluster:${name}`)));
});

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
    expect((await twice.events())[0].note).toContain(explanation.url);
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

  test('replay --all --what-if counts what would have been avoided, and how much later deaths would be noticed', async () => {
    const result = await json('replay', '--all', '--what-if', 'gracePeriod=10m');
    expect(result.verdicts).toMatchObject({ avoided: result.verdicts.happened - 2, added: 0 });
    expect(result.verdicts.avoided).toBeGreaterThanOrEqual(1);
    expect(result.deathsNoticedLaterMs).toHaveLength(2);
    for (const ms of result.deathsNoticedLaterMs) expect(ms).toBeGreaterThan(500_000);
  });

  test("replay takes what the Temporal CLI's `workflow show` prints", async () => {
    const { temporal } = await findPrograms(['temporal'], {});
    const args = ['workflow', 'show', '--address', world.stack.temporal.address, '-w', 'cluster:held', '-o', 'json'];
    const { stdout } = await promisify(execFile)(temporal, args, { env: { HOME: world.stack.dir } });
    writeFileSync(`${world.stack.dir}/shown.json`, stdout);
    expect(await json('replay', `${world.stack.dir}/shown.json`)).toMatchObject({
      ok: true,
      runs: [{ workflowId: 'cluster:held' }],
    });
  });

  test('a wrong namespace is named as the cause', async () => {
    const { code, stderr } = await world.run('explain', 'held', '--temporal-namespace', 'elsewhere');
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: Cannot read from Temporal .*elsewhere.*\n$/)]);
  });

  test('an unknown cluster gets one line', async () => {
    expect(await world.run('explain', 'nobody')).toEqual({
      code: 1,
      stdout: '',
      stderr: 'error: no history of nobody: Temporal has no workflow cluster:nobody in namespace default\n',
    });
  });
});

test("an Event's link opens a page that tells the story, and whose downloads replay", async ({
  skip,
  onTestFinished,
}) => {
  if (!chromiumPath && !process.env.CI) {
    console.warn(`Skipping the browser test: ${noChromium}.`);
    skip(noChromium);
  }
  const { page, close } = await openBrowser();
  onTestFinished(close);

  await page.goto(/History: (\S+)/.exec((await held.events()).at(-1).note)![1]!);
  await page.getByRole('heading', { name: 'cluster:held' }).waitFor();
  await page.getByText('eviction waits: Held').first().waitFor();

  const downloads = [];
  for (const form of ['Encoded', 'Decoded', 'Human Readable']) {
    await page.getByRole('button', { name: 'Download' }).first().click();
    const dialog = page.getByRole('dialog');
    await dialog.getByText(form, { exact: true }).click();
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      dialog.getByRole('button', { name: 'Download' }).click(),
    ]);
    downloads.push(`${world.stack.dir}/${form}.json`);
    await download.saveAs(downloads.at(-1)!);
  }
  const [encoded, ...decoded] = await Promise.all(
    downloads.map(async (path) => chronicleOf(await readRecording(path)).entries),
  );
  for (const entries of decoded) expect(entries.slice(0, encoded!.length)).toEqual(encoded);
  for (const result of await Promise.all(downloads.map((path) => json('replay', path)))) expect(result.ok).toBe(true);

  await page.getByRole('tab', { name: 'User Metadata' }).click();
  const details = page.frameLocator('main iframe').first().locator('body');
  await details.getByText('Eviction is waiting').waitFor();
  expect(await details.innerText()).toMatch(
    /State: silent since .*Last beat: 20.*Next deadline: .*\[link\]\(\/away\) <b>bold<\/b>/s,
  );
  expect(await details.locator('a, img, b').count()).toBe(0);
});

test('summaries tell the story, and current details survive continue-as-new', async () => {
  const summaries = (await twice.runs()).flat().flatMap(({ userMetadata }) => userMetadata?.summary?.data ?? []);
  expect(summaries.map((data) => JSON.parse(Buffer.from(data).toString()))).toEqual(
    expect.arrayContaining([
      'mark Unknown: silent for 3s',
      'mark Ready: healthy beats are back',
      expect.stringMatching(/^silent, eviction delay ends at/),
    ]),
  );
  const { currentDetails } = await twice.workflow.query<any>('__temporal_workflow_metadata');
  expect(currentDetails).toMatch(/State:\*\* silent.*Next deadline:\*\* eviction delay ends at/s);
});

test('once it is deleted its series vanish, and its story can still be told', async () => {
  const metrics = async () => (await fetch(`${world.hub.url}/metrics`)).text();
  expect(await metrics()).toContain(twice.name);
  await world.kube.delete(twice.ref);
  await eventually(async () => expect(await metrics()).not.toContain(twice.name));
  await twice.workflow.result();
  expect(await json('explain', twice.name)).toMatchObject({ state: 'deleted', next: { what: 'nothing' } });
});

test('without NATS explain warns, and without Temporal it fails in one line', async () => {
  await world.stack.nats.stop();
  expect(await world.run('explain', 'held')).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^warning: .*NATS.*\n$/),
  });
  await world.stack.temporal.process.kill();
  expect(await world.run('explain', 'held')).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^error: Cannot reach Temporal at 127\.0\.0\.1:\d+: .*\n$/),
  });
});
