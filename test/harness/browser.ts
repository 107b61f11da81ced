import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const onPath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((dir) => ['chromium', 'chromium-browser'].map((name) => join(dir, name)));

export const chromiumPath = process.env.CHROMIUM_PATH || onPath.find(existsSync);
export const noChromium = 'Chromium is not on PATH, and CHROMIUM_PATH is not set';

export async function openBrowser() {
  if (!chromiumPath) throw new Error(noChromium);
  // Neither the page nor the browser may reach anything but the test's own servers.
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
  const browser = await chromium.launch({ executablePath: chromiumPath, args });
  const page = await browser.newPage({ locale: 'en-US', timezoneId: 'UTC', viewport: { width: 1400, height: 1000 } });
  page.setDefaultTimeout(60_000);
  return { page, close: () => browser.close() };
}
