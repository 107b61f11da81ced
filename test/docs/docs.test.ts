import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { settings } from '../../cli/settings/table.js';
import { journalSubjects } from '../../domain/journal/records.js';
import { baselinePrefix, mirroredKey } from '../../domain/leases/bridge.js';
import { formatDelay, timingNames } from '../../domain/liveness/policy.js';
import { markKeys, orphanSubjects } from '../../domain/orphans/names.js';
import { inboxPrefix, keys, prefixes, timeSubject, pulseSubject } from '../../domain/protocol/names.js';
import { ownerSubject, standbySubject } from '../../domain/upkeep/names.js';
import { platformNamed } from '../../platforms/index.js';
import { clusterCrd } from '../../platforms/native/crd.js';
import { platformNames } from '../../platforms/platform.js';

const code = (text: string) => `\`${text}\``;
const table = (headings: string[], rows: string[][]) =>
  [headings, headings.map(() => '---'), ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
const list = (rows: string[][]) => rows.map(([term, meaning]) => `- ${term}: ${meaning}`).join('\n');

/** These settings have their defaults in the table of platforms. */
const byPlatform = (key: string) => [...timingNames, 'mode'].includes(key);

/** Every name in the code must have its meaning here. */
function described(names: Record<string, string>, meanings: Record<string, string>) {
  expect(Object.keys(meanings).sort()).toEqual(Object.keys(names).sort());
  return Object.entries(meanings).map(([key, meaning]) => [code(names[key]!), meaning]);
}

const platforms = platformNames.map((name) => platformNamed(name, { mirrorLeases: false, manageLifecycle: false }));
const { spec, status } = clusterCrd.spec.versions[0]!.schema.openAPIV3Schema.properties;
const perCluster = Object.fromEntries(Object.entries(prefixes).map(([key, prefix]) => [key, `${prefix}<cluster>`]));

const sections = {
  settings: () =>
    list(
      Object.entries<any>(settings).map(([key, setting]) => {
        const words = setting.type.words?.length > 2 ? ` One of ${setting.type.words.map(code).join(', ')}.` : '';
        const fallback = setting.defaultHelp ?? (setting.default && code(setting.default));
        return [
          code(key) + (setting.variable ? ` (${code(setting.variable)})` : ''),
          setting.help + words + (fallback && !byPlatform(key) ? ` Default: ${fallback}.` : ''),
        ];
      }),
    ),
  defaults: () =>
    table(
      ['Key', ...platformNames.map(code)],
      [
        ...timingNames.map((name) => [
          code(name),
          ...platforms.map(({ defaults }) => formatDelay(defaults[`${name}Ms`])),
        ]),
        [code('mode'), ...platforms.map(({ defaults }) => defaults.mode)],
      ],
    ),
  subjects: () =>
    list(
      described(
        {
          ...perCluster,
          inbox: `${inboxPrefix('<cluster>')}.>`,
          pulse: pulseSubject,
          owner: ownerSubject,
          standby: standbySubject,
          probe: timeSubject,
          journal: journalSubjects.all,
          baseline: `${baselinePrefix}<cluster>`,
          orphans: `${orphanSubjects.followed}>`,
          listing: `${orphanSubjects.listing}<cluster>`,
        },
        {
          beat: 'Beats',
          ask: "An agent's request for its assignment",
          assignment: "The hub's notice that an assignment has changed",
          nodes: "An agent's report on its node agents",
          inventory: "An agent's AppliedManifestWorks",
          command: "The hub's requests to mark, clear or delete an orphan",
          inbox: 'Replies to an agent',
          lease: 'Lease renewals, as beats',
          livez: "Answers to the hub's probes, as beats",
          miss: 'The last probe that had no answer',
          observed: 'Standings in `observe` mode',
          trial: "The last trial of a cluster's witness",
          baseline: 'The first sight of a Lease',
          orphans: "Orphans' deadlines, brake and releases",
          listing: 'The names of pending orphans',
          pulse: 'The pulse',
          owner: 'The installation that owns the stream',
          standby: 'The last replica that stood by for its mode',
          probe: 'Empty messages that tell store time',
          journal: 'The journal, in a stream of its own',
        },
      ),
    ),
  crd: () =>
    list(
      Object.entries({ spec, status }).flatMap(([part, { properties }]) =>
        Object.entries<any>(properties)
          .filter(([name]) => !byPlatform(name))
          .map(([name, field]) => [`${code(`${part}.${name}`)} (${field.type})`, field.description]),
      ),
    ),
  keys: () =>
    list(
      described(
        { ...keys, ...markKeys, mirroredKey },
        {
          state: "The label with the cluster's state",
          evictionWaiting: 'Why a due eviction has not happened',
          diagnosis: 'Who saw what, while a cluster is down',
          apiServerUrl: "Yours to set. The URL of the cluster's API server, for its witness",
          apiServerCa: "Yours to set. That server's CA, as PEM or that in base64",
          standing: "The hub's own record, outside `native`",
          skipping: "On an Argo CD Secret, the mark that its `skip-reconcile` is rollcall's",
          holdUntil: 'Yours to set. No eviction before this RFC 3339 time',
          holdReason: 'Yours to set. Shown with the hold',
          rebind: 'Yours to set. A new value makes the hub forget the cluster id',
          natsOnly: 'Yours to set. `"true"` says that the cluster has given up its stock agent',
          notAccepted: 'Taint of a cluster that OCM has not accepted',
          notReady: 'Taint of an unhealthy cluster',
          unreachable: 'Taint of a silent cluster',
          evicted: 'Taint of an evicted cluster',
          finalizer: 'Finalizer on `native`',
          clusterUid: "Label of a cluster's namespace",
          clusterName: "Annotation of a cluster's namespace",
          mirroredKey: 'On a Lease, the last renewal that the mirror made',
          since: 'On an AppliedManifestWork, when it was found to be an orphan',
          uid: 'On an AppliedManifestWork, the UID that the mark belongs to',
        },
      ),
    ),
};

test('the reference is in step with the code (vitest --update rewrites it)', async () => {
  let page = readFileSync('docs/reference.md', 'utf8');
  for (const [name, render] of Object.entries(sections)) {
    const section = new RegExp(`<!-- ${name} -->\n[^]*?<!-- end -->`);
    expect(page).toMatch(section);
    page = page.replace(section, () => `<!-- ${name} -->\n\n${render()}\n\n<!-- end -->`);
  }
  await expect(page).toMatchFileSnapshot('../../docs/reference.md');
});

const pages = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const prose = (page: string) => readFileSync(page, 'utf8').replace(/```[^]*?```/g, '');
const links = (page: string) =>
  [...prose(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, target, anchor]) => ({
    page,
    path: target ? join(dirname(page), target) : page,
    anchor,
  }));
const anchors = (page: string) =>
  prose(page)
    .match(/(?<=^#+ ).*/gm)!
    .map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

test('every link between pages leads to a file, and to a heading if it names one', () => {
  const broken = ['README.md', ...pages]
    .flatMap(links)
    .filter(({ path, anchor }) => !existsSync(path) || (anchor && !anchors(path).includes(anchor)));
  expect(broken).toEqual([]);
});

test('the README lists every page', () => {
  expect(links('README.md').map(({ path }) => path)).toEqual(expect.arrayContaining(pages));
});
