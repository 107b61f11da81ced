import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { readApprovals } from '../../../platforms/approvals.js';
import { pauseRef } from '../../../platforms/pause.js';
import { startProxy } from '../../../sandbox/proxy.js';
import type { Service } from '../../../sandbox/rollcall.js';
import { chromiumPath, openBrowser } from '../../harness/browser.js';
import { useWorld } from '../../harness/world.js';

const region = (name: string) => ({ labels: { 'topology.kubernetes.io/region': name } });
const markup = '<img src=x onerror=alert(1)>';

describe.skipIf(!chromiumPath && !process.env.CI)('the console in Chromium', () => {
  const world = useWorld({
    hub: { brakeThreshold: 0.55, togetherThreshold: 1, gracePeriod: '5s', temporalUiUrl: 'http://ui.test' },
  });
  const faults: string[] = [];
  let page: Page;
  let close: () => Promise<void>;
  let served: Service;
  let networks: Record<'nats' | 'temporal' | 'kubernetes', Awaited<ReturnType<typeof startProxy>>>;

  beforeAll(async () => {
    const { nats, temporal, kubernetes } = world.stack;
    networks = {
      nats: await startProxy(nats.port),
      temporal: await startProxy(temporal.port),
      kubernetes: await startProxy(kubernetes.port),
    };
    const env = {
      NATS_URL: `127.0.0.1:${networks.nats.port}`,
      TEMPORAL_ADDRESS: `127.0.0.1:${networks.temporal.port}`,
      KUBECONFIG: kubernetes.kubeconfigFor('admin', `https://127.0.0.1:${networks.kubernetes.port}`),
    };
    [served, { page, close }] = await Promise.all([
      world.start('console', {}, { env, until: '/healthz' }),
      openBrowser(),
      world.readyFleet('us', 4, {}, region('us')),
    ]);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith('http://127.0.0.1:') || faults.push(request.url()));
  });
  afterEach(() => expect(faults.splice(0)).toEqual([]));
  afterAll(() => Promise.all([close(), ...Object.values(networks).map((network) => network.stop())]));

  const shows = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  const listed = () => page.getByRole('rowheader').allTextContents();

  /** By keyboard alone. */
  async function act(name: string, fields: Record<string, string>) {
    await button(name).press('Enter');
    await page.getByRole('dialog').locator('.primary[aria-disabled=false]').waitFor();
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
    await page.keyboard.press('Enter');
  }

  /** In light and wide, then in dark and narrow. */
  async function expectUsable() {
    await page.evaluate(axe.source);
    for (const [colorScheme, width] of [
      ['dark', 360],
      ['light', 1400],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 900 });
      const { violations }: axe.AxeResults = await page.evaluate('axe.run({ preload: false })');
      expect(violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`))).toEqual(
        [],
      );
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
    }
  }

  test('the fleet is live, its filters are in its address, and it can be paused', async () => {
    await page.goto(served.url);
    await shows('Hearing');
    const sick = await world.ready('sick', { evictionDelay: '1h' });
    sick.startBeating({ healthy: false, reason: 'DiskFull', message: markup });
    await expect.poll(async () => (await listed())[0]).toBe('sick');
    await shows('DiskFull');
    await expectUsable();

    await page.keyboard.press('/');
    await page.keyboard.type('us-');
    await button(/\d+ ready/).click();
    await page.reload();
    await expect.poll(listed).toEqual(['us-0', 'us-1', 'us-2', 'us-3']);
    expect(new URL(page.url()).search).toBe('?q=us-&state=ready');

    await act('Pause', { Reason: markup });
    await page.getByRole('region', { name: 'Evictions' }).getByText(markup).waitFor();
    expect((await world.kube.get(pauseRef))?.data).toMatchObject({ reason: markup });
    await act('Resume', { Reason: 'upgraded' });
    await shows('Evictions are resumed');
    expect(await world.kube.get(pauseRef)).toBeUndefined();

    await page.goto(`${served.url}/clusters/sick`);
    await shows(markup);
    expect(await page.locator('main img').count()).toBe(0);
    await sick.remove();
    sick.stopBeating();
    await shows('There is no cluster named sick');
  });

  test('a cluster can be held, released, supposed otherwise and evicted', async () => {
    const { cluster } = await world.dies('eu-2', '1h');
    await page.goto(`${served.url}/clusters/eu-2`);
    await shows(/Eviction delay ends in 59m/);
    expect(await page.getByRole('link', { name: 'Temporal UI' }).getAttribute('href')).toBe(
      `http://ui.test/namespaces/${world.stack.temporal.namespace}/workflows/cluster%3Aeu-2`,
    );

    await act('Hold', { 'For how long': '900h', Reason: 'new switch' });
    await shows('A hold cannot last 900h');
    await page.getByLabel('For how long').fill('3h');
    await page.keyboard.press('Enter');
    await shows(/until .*\(new switch\)/);
    await act('Release', { Reason: 'it is gone' });
    await shows('release: it is gone');
    expect((await cluster.get()).metadata.annotations).not.toHaveProperty(['rollcall.dev/hold-until']);

    await page.getByRole('textbox', { name: 'Eviction delay' }).fill('0s');
    await page.reload();
    await page.getByRole('img', { name: /^What if: .*evicted/ }).waitFor();
    expect(await page.getByRole('img', { name: /^Actual/ }).innerHTML()).not.toContain('spell evicted');
    await expectUsable();

    await act('Evict', { Reason: 'burnt down', 'To confirm': 'eu-3' });
    await expectUsable();
    expect((await readApprovals(world.kube)).size).toBe(0);
    await page.getByLabel('To confirm').fill('eu-2');
    await page.keyboard.press('Enter');
    await cluster.reaches('evicted');
  });

  test('an incident says what approval would evict, and approves no outage that it did not show', async () => {
    const [kept, late, ...lost] = await world.readyFleet('ap', 4, {}, region('ap'));
    for (const each of [kept!, ...lost]) each.stopBeating();
    await page.goto(served.url);
    await page.getByRole('link', { name: 'Review' }).click();
    await shows('3 of 3 clusters');
    await world.run('hold', kept!.name, '--for', '1h');
    await shows('2 of 3 clusters');
    await expectUsable();

    await button('Approve').click();
    await shows('2 of 3 will be evicted');
    late!.stopBeating();
    await late!.reaches('silent');
    await page.getByLabel('Reason').fill('the region is gone');
    await page.getByLabel('To confirm').fill('approve');
    await button('Approve 3 clusters').click();
    await Promise.all(lost.map((each) => each.reaches('evicted')));
    expect((await readApprovals(world.kube)).has(late!.object.metadata.uid)).toBe(false);
    expect([kept!.state, late!.state]).toEqual(['silent', 'silent']);

    for (const each of [kept!, late!]) each.startBeating();
    await shows('no cluster is left in it');
  });

  test('it says which server is away, and shows what it still can', async () => {
    networks.temporal.cut();
    await page.goto(`${served.url}/clusters/us-0`);
    await shows('Cannot reach Temporal');
    await page.getByRole('img', { name: /^Actual: .*ready/ }).waitFor();
    networks.temporal.heal();

    await page.getByRole('link', { name: 'Fleet' }).click();
    networks.nats.cut();
    await shows('Cannot reach NATS');
    networks.nats.heal();
    networks.kubernetes.cut();
    await shows('This is stale');
    expect(await listed()).toContain('us-0');
    networks.kubernetes.heal();
    await shows(/^ ?Live$/);
  });

  test("it can do only what its operator's rights allow", async () => {
    const env = { KUBECONFIG: world.stack.kubernetes.kubeconfigFor('user-1') };
    const { url } = await world.start('console', {}, { env, until: '/healthz' });
    await page.goto(url);
    await shows(/The fleet cannot be read.*user-1/);
    const response = await page.request.post(`${url}/api/actions`, { data: { action: 'pause', reason: 'no right' } });
    expect(await response.text()).toContain('user-1');
    expect(await world.kube.get(pauseRef)).toBeUndefined();
  });

  test('read-only hides the actions, and a console that has ended is stale', async () => {
    const readOnly = await world.start('console', { readOnly: true }, { until: '/healthz' });
    await page.goto(`${readOnly.url}/clusters/us-0`);
    await shows('Read-only');
    expect(await button('Hold').count()).toBe(0);
    expect(await readOnly.process.stop()).toBe(0);
    await shows('The console does not answer');
  });
});
