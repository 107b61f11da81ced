import { readdir, stat, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';

/** The last step of the build. Bundling at each start would cost the hub seconds, and webpack's memory. */

const inDist = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const changedAtMs = (path: string): Promise<number> =>
  stat(inDist(path)).then(
    ({ mtimeMs }) => mtimeMs,
    () => 0,
  );

const inputs = ['../package-lock.json', 'workers/temporal/bundle.js'];
for (const folder of ['domain', 'workflows']) {
  inputs.push(...(await readdir(inDist(folder), { recursive: true })).map((file) => `${folder}/${file}`));
}

if ((await changedAtMs('workflow-bundle.js')) <= Math.max(...(await Promise.all(inputs.map(changedAtMs))))) {
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: inDist('workflows/index.js'),
    // Loaded once for all workflows and not for each, so no module in the bundle may hold a workflow's state.
    preloadModules: [inDist('workflows/index.js')],
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(inDist('workflow-bundle.js'), code);
}
