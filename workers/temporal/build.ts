import { readdir, stat, writeFile } from 'node:fs/promises';
import { bundles, inDist } from './bundles.js';

/** The last step of the build. Bundling at each start would cost the hub seconds, and webpack's memory. */

const changedAtMs = (path: string): Promise<number> =>
  stat(path).then(
    ({ mtimeMs }) => mtimeMs,
    () => 0,
  );

const inputs = ['../package-lock.json', 'workers/temporal/build.js'];
for (const folder of ['domain', 'workflows']) {
  inputs.push(...(await readdir(inDist(folder), { recursive: true })).map((file) => `${folder}/${file}`));
}

const newestMs = Math.max(...(await Promise.all(inputs.map(inDist).map(changedAtMs))));

const entries = { [bundles.current]: 'workflows/index.js', [bundles.released]: 'workflows/released/index.js' };
for (const [bundle, entry] of Object.entries(entries)) {
  if ((await changedAtMs(bundle)) > newestMs) continue;
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: inDist(entry),
    payloadConverterPath: bundle === bundles.current ? inDist('workflows/payloads.js') : undefined,
    // Loaded once for all workflows and not for each, so no module in the bundle may hold a workflow's state.
    preloadModules: [inDist(entry)],
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(bundle, code);
}
