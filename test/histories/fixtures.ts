import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { saveRecording } from '../../reports/history/file.js';
import { fetchRecording } from '../../reports/history/server.js';
import { eventually } from '../harness/member.js';
import type { World } from '../harness/world.js';

/** `npm run record` writes only the first. The others are those of released formats, and never change. */
export const folders = ['recorded', 'format-1'];
export const fixturesDir = (folder = 'recorded') => fileURLToPath(new URL(folder, import.meta.url));
export const fixture = (name: string, folder?: string) => `${fixturesDir(folder)}/${name}.json`;
export const fixtureNames = (folder?: string) =>
  readdirSync(fixturesDir(folder))
    .filter((file) => file.endsWith('.json'))
    .map((file) => file.replace(/\.json$/, ''));

/** Waits until the workflow has taken in all that has happened, and is asleep or closed. */
export function settled(world: World, workflowId: string) {
  return eventually(async () => {
    const { raw } = await world.temporal.workflow.getHandle(workflowId).describe();
    if (raw.pendingWorkflowTask || raw.pendingActivities?.length) throw new Error(`${workflowId} is busy`);
  });
}

/** Saves the workflow's runs as the fixture of this name. */
export async function record(world: World, name: string, workflowId = `cluster:${name}`) {
  await settled(world, workflowId);
  await saveRecording((await fetchRecording(world.temporal, workflowId, Infinity))!, fixture(name));
}
