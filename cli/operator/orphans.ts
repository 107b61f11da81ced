import { createInterface } from 'node:readline/promises';
import { type ClusterOrphans, type PendingOrphans, readPendingOrphans, releaseOrphans } from '../../clients/orphans.js';
import type { Store } from '../../clients/store.js';
import { formatTime } from '../../domain/text/text.js';
import { counted, note, printJson, printLines } from '../output/print.js';
import { formatTable } from '../output/table.js';
import { SettingError } from '../settings/errors.js';

export async function listOrphans(store: Store, names: string[], json: boolean): Promise<void> {
  const found = await readOrphansOf(store, names);
  if (json) printJson(found);
  else show(found);
}

export async function releaseBrake(store: Store, names: string[], json: boolean, yes: boolean): Promise<void> {
  const found = await readOrphansOf(store, names);
  const clusters = found.braked ? found.clusters.filter(({ released }) => !released) : [];
  if (clusters.length === 0) {
    note(found.braked ? 'The brake holds back no such orphan.' : "The orphans' brake is not on.");
  } else {
    if (json && !yes) throw new SettingError('Nothing was released: with -o json, give --yes too.');
    if (!json) printLines(table(clusters));
    if (!yes) await confirm(`Let ${total(clusters)} be deleted, with all that they deployed?`);
    await releaseOrphans(store, clusters);
    note(`Released the brake for ${total(clusters)}. Delays, holds, the pause and permits still apply.`);
  }
  if (json) printJson({ released: clusters.map((cluster) => ({ ...cluster, released: true })) });
}

/** With no names, those of every cluster. */
async function readOrphansOf(store: Store, names: string[]): Promise<PendingOrphans> {
  const all = await readPendingOrphans(store).catch((cause: unknown) => {
    throw new Error('Cannot read the orphans. Has a hub run on this NATS?', { cause });
  });
  const asked = ({ cluster }: { cluster: string }): boolean => names.length === 0 || names.includes(cluster);
  for (const name of names)
    if (!all.clusters.some(({ cluster }) => cluster === name)) note(`The hub knows of no orphan in ${name}.`);
  return { ...all, clusters: all.clusters.filter(asked), unowned: all.unowned.filter(asked) };
}

async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw new Error('Nothing was released. Give --yes to release what is listed.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was released.');
}

function total(clusters: ClusterOrphans[]): string {
  const orphans = clusters.reduce((sum, { count }) => sum + count, 0);
  return `${counted(orphans, 'orphan')} in ${counted(clusters.length, 'cluster')}`;
}

function table(clusters: ClusterOrphans[]): string[] {
  const rows = clusters.flatMap(({ cluster, count, orphans }) => [
    ...orphans.map(({ name, why, dueMs }) => [cluster, why, dueMs === undefined ? 'never' : formatTime(dueMs), name]),
    ...(count > orphans.length ? [[cluster, undefined, undefined, `and ${count - orphans.length} more`]] : []),
  ]);
  return formatTable(['CLUSTER', 'WHY', 'DUE', 'APPLIEDMANIFESTWORK'], rows);
}

function show({ braked, census, clusters, unowned }: PendingOrphans): void {
  const waiting = clusters.filter((each) => each.waiting).map((each) => [each.cluster, each.waiting]);
  const kept = unowned.flatMap(({ cluster, count, names }) => [
    ...names.map((name) => [cluster, name]),
    ...(count > names.length ? [[cluster, `and ${count - names.length} more`]] : []),
  ]);
  const doubt = census?.doubtful ? `, and ${census.doubtful} more have not reported` : '';
  const sections = [
    clusters.length > 0 ? table(clusters) : ['No orphans.'],
    waiting.length > 0 ? formatTable(['CLUSTER', 'WAITING'], waiting) : [],
    kept.length > 0 ? formatTable(['CLUSTER', 'KEPT, WITH NO AGENT ID'], kept) : [],
    braked && census ? [`The brake is on: ${census.affected} of ${census.counted} clusters have orphans${doubt}.`] : [],
  ];
  printLines(sections.filter((lines) => lines.length > 0).flatMap((lines, at) => (at > 0 ? ['', ...lines] : lines)));
}
