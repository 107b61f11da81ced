import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { chronicleOf } from '../../../reports/history/chronicle.js';
import { readRecording } from '../../../reports/history/file.js';
import { freePort } from '../../../sandbox/ports.js';
import { findPrograms } from '../../../sandbox/programs/find.js';
import { chromiumPath, noChromium, openBrowser } from '../../harness/browser.js';
import { eventually } from '../../harness/member.js';
import { rollcall } from '../../harness/world.js';
import { useStories } from '../explain.js';

const { world, held, json } = useStories();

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

test('a wrong namespace is named as the cause', async () => {
  const { code, stderr } = await world.run('explain', 'held', '--temporal-namespace', 'elsewhere');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^error: Cannot read from Temporal .*elsewhere.*\n$/)]);
});

test('once a cluster is deleted its series vanish, and its story can still be told', async () => {
  const cluster = await world.ready('departed');
  const metrics = async () => (await fetch(`${world.hub.url}/metrics`)).text();
  expect(await metrics()).toContain(cluster.name);
  await cluster.remove();
  await eventually(async () => expect(await metrics()).not.toContain(cluster.name));
  await cluster.workflow.result();
  expect(await json('explain', cluster.name)).toMatchObject({ state: 'deleted', next: { what: 'nothing' } });
});

test('without NATS explain warns, and without Temporal it fails in one line', async () => {
  const nowhere = `127.0.0.1:${await freePort()}`;
  const without = (variable: string) => rollcall(['explain', 'held'], { ...world.stack.env, [variable]: nowhere });
  expect(await Promise.all([without('NATS_URL'), without('TEMPORAL_ADDRESS')])).toEqual([
    { code: 0, stdout: expect.stringContaining('Held'), stderr: expect.stringMatching(/^warning: .*NATS.*\n$/) },
    { code: 1, stdout: '', stderr: expect.stringMatching(/^error: Cannot reach Temporal at 127\.0\.0\.1:\d+: .*\n$/) },
  ]);
});
