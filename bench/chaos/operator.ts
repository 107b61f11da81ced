import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { IncidentsStatus } from '../../reports/incidents.js';
import { cleanEnvironment } from '../../sandbox/process.js';
import { rollcallMain } from '../../sandbox/rollcall.js';
import { Scrape } from '../measure/scrape.js';
import type { Alerts } from './checker.js';
import type { ChaosMember } from './member.js';
import type { Rig } from './rig.js';
import { lasts } from './truth.js';

/** The person on call, who has only the commands and the metrics. */

export const nameLabel = 'example.com/name';

async function rollcall({ env }: Rig, ...args: string[]): Promise<string> {
  const options = { env: { ...cleanEnvironment(process.env), ...env }, timeout: 60_000 };
  return (await promisify(execFile)(process.execPath, [rollcallMain, ...args], options)).stdout;
}

/** Approves those of these clusters that are in an incident, alive or not. It throws if a command fails. */
export async function approve(rig: Rig, members: ChaosMember[]): Promise<void> {
  const { open } = JSON.parse(await rollcall(rig, 'incidents', '--output=json')) as IncidentsStatus;
  for (const { id, clusters } of open) {
    const waiting = new Set(
      clusters.filter(({ approved, downSince }) => downSince && !approved).map(({ name }) => name),
    );
    const chosen = members.filter(({ traits }) => waiting.has(traits.name));
    if (chosen.length === 0) continue;
    for (const spell of chosen.flatMap(({ truth }) => truth.spells.filter(lasts))) spell.approvedMs ??= Date.now();
    const names = chosen.map(({ traits }) => traits.name).join();
    await rollcall(rig, 'approve', id, '--yes', `--selector=${nameLabel} in (${names})`);
  }
}

/** The highest that any replica shows, as in the alerts' rules. */
export async function readAlerts({ hubUrls }: Rig): Promise<Alerts> {
  const scrapes = await Promise.all(hubUrls.map((url) => Scrape.of(`${url}/metrics`)));
  const highest = (metric: string): number => Math.max(...scrapes.map((scrape) => scrape.total(metric)));
  const sizes = scrapes.flatMap((scrape) => Object.entries(scrape.by('rollcall_incident_clusters', 'incident')));
  return {
    incidents: sizes.filter(([, size]) => size > 0).map(([id]) => id),
    stillAnswering: highest('rollcall_clusters_still_answering'),
    inDoubt: highest('rollcall_clusters_in_doubt'),
  };
}
