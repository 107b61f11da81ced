import { createRequire } from 'node:module';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { reportPage } from '../../../cli/report/html.js';
import { reportOf } from '../../../domain/journal/report.js';
import { busyWeek, oddGroup } from '../../domain/journal/week.js';
import { chromiumPath, openBrowser } from '../../harness/browser.js';

const nowMs = Date.UTC(2030, 0, 10, 12);
const report = reportOf(busyWeek(nowMs), { fromMs: nowMs - 7 * 24 * 3_600_000, untilMs: nowMs });
const axe = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

test.skipIf(!chromiumPath && !process.env.CI)(
  'the page loads nothing, keeps text as text, and fits a phone',
  async ({ onTestFinished }) => {
    const { page, close } = await openBrowser();
    onTestFinished(close);
    const requests: string[] = [];
    page.on('request', (request) => requests.push(request.url()));
    await page.setContent(await reportPage(report));

    expect(await page.locator('#stock').innerText()).toContain('It called 14 live clusters Unknown');
    expect(await page.getByRole('cell', { name: oddGroup }).count()).toBe(1);
    expect(await page.getByRole('cell', { name: '<b>new</b> switch' }).count()).toBe(1);
    expect([requests, await page.locator('img, script').count()]).toEqual([[], 0]);

    // edge-2 has been down for the last 9 of the 168 hours.
    const lane = page.locator('.lane').first();
    const [whole, down] = [(await lane.boundingBox())!, (await lane.locator('.down').boundingBox())!];
    expect(down.width / whole.width).toBeCloseTo(9 / 168, 2);
    expect(down.x + down.width).toBeCloseTo(whole.x + whole.width, 0);

    await page.evaluate(axe);
    for (const [colorScheme, width] of [
      ['light', 1400],
      ['dark', 375],
    ] as const) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 900 });
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
      expect(await page.evaluate('axe.run().then(({ violations }) => violations.map(({ id }) => id))')).toEqual([]);
    }
  },
);
