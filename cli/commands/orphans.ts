import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { ClusterOrphans, PendingOrphans } from '../../clients/orphans.js';
import type { Store } from '../../clients/store.js';
import { formatTime } from '../../domain/text/text.js';
import { withServers } from '../connect.js';
import { addOutputFlag, counted, note, printJson, printLines, wantsJson } from '../output/print.js';
import { formatTable } from '../output/table.js';
import { natsKeys } from '../settings/connections.js';
import { addSettingFlags, readSettings, SettingError } from '../settings/read.js';
import { settings } from '../settings/table.js';

export function addOrphansCommand(program: Command): void {
  const group = program.command('orphans').description('List orphaned works, or release their brake.');
  const add = (name: string, description: string, isDefault = false): Command => {
    const command = group.command(name, { isDefault }).description(description);
    command.argument('[clusters...]', 'only these clusters');
    return addOutputFlag(addSettingFlags(command, settings, natsKeys));
  };

  const list = add('list', 'List the orphans and their deadlines.', true);
  list.action((names: string[]) =>
    withOrphans(list, names, (found) => {
      if (wantsJson(list)) printJson(found);
      else show(found);
    }),
  );

  const release = add('release', 'Show what the brake holds back, and release it for just that.');
  release.option('-y, --yes', 'release without asking').action((names: string[], { yes }: { yes?: boolean }) =>
    withOrphans(release, names, async (found, store) => {
      const clusters = found.braked ? found.clusters.filter(({ released }) => !released) : [];
      const json = wantsJson(release);
      if (clusters.length === 0) {
        note(found.braked ? 'The brake holds back no such orphan.' : "The orphans' brake is not on.");
      } else {
        if (json && !yes) throw new SettingError('Nothing was released: with -o json, give --yes too.');
        if (!json) printLines(table(clusters));
        if (!yes) await confirm(`Let ${total(clusters)} be deleted, with all that they deployed?`);
        const { releaseOrphans } = await import('../../clients/orphans.js');
        await releaseOrphans(store, clusters);
        note(`Released the brake for ${total(clusters)}. Delays, holds, the pause and permits still apply.`);
      }
      if (json) printJson({ released: clusters.map((cluster) => ({ ...cluster, released: true })) });
    }),
  );
}

class NoHub extends Error {
  override name = 'NoHub';
}

class NotConfirmed extends Error {
  override name = 'NotConfirmed';
}

function withOrphans(
  command: Command,
  names: string[],
  work: (found: PendingOrphans, store: Store) => unknown,
): Promise<void> {
  return withServers(readSettings(command, settings, natsKeys), async (servers) => {
    const { readPendingOrphans } = await import('../../clients/orphans.js');
    const store = await servers.store();
    const all = await readPendingOrphans(store).catch((cause: unknown) => {
      throw new NoHub('Cannot read the orphans. Has a hub run on this NATS?', { cause });
    });
    const asked = ({ cluster }: { cluster: string }): boolean => names.length === 0 || names.includes(cluster);
    for (const name of names)
      if (!all.clusters.some(({ cluster }) => cluster === name)) note(`The hub knows of no orphan in ${name}.`);
    await work({ ...all, clusters: all.clusters.filter(asked), unowned: all.unowned.filter(asked) }, store);
  });
}

async function confirm(question: string): Promise<void> {
  if (!process.stdin.isTTY) throw new NotConfirmed('Nothing was released. Give --yes to release what is listed.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new NotConfirmed('Nothing was released.');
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
