import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { settings } from '../../cli/settings/table.js';
import { variableOf } from '../../cli/settings/variables.js';
import { baselinePrefix, mirroredKey } from '../../domain/leases/bridge.js';
import { formatDelay, timingNames } from '../../domain/liveness/policy.js';
import { markKeys, orphanSubjects } from '../../domain/orphans/names.js';
import { inboxPrefix, keys, prefixes, probeSubject, pulseSubject } from '../../domain/protocol/names.js';
import { platformNamed } from '../../platforms/index.js';
import { clusterCrd } from '../../platforms/native/crd.js';
import { platformNames } from '../../platforms/platform.js';

const code = (text: string) => `\`${text}\``;
const table = (headings: string[], rows: string[][]) =>
  [headings, headings.map(() => '---'), ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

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
    table(
      ['Key', 'Variable', 'Default', 'Meaning'],
      Object.entries<any>(settings).map(([key, setting]) => [
        code(key),
        code(variableOf(key, setting)),
        setting.defaultHelp ?? (setting.default ? code(setting.default) : ''),
        setting.help + (setting.type.words?.length > 2 ? ` One of ${setting.type.words.map(code).join(', ')}.` : ''),
      ]),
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
    table(
      ['Subject', 'Carries'],
      described(
        {
          ...perCluster,
          inbox: `${inboxPrefix('<cluster>')}.>`,
          pulse: pulseSubject,
          probe: probeSubject,
          baseline: `${baselinePrefix}<cluster>`,
          orphans: `${orphanSubjects.followed}>`,
          listing: `${orphanSubjects.listing}<cluster>`,
        },
        {
          beat: 'Beats. Stored',
          ask: "An agent's request for its assignment",
          assignment: "The hub's notice that an assignment has changed",
          nodes: "An agent's report on its node agents",
          inventory: "An agent's AppliedManifestWorks",
          command: "The hub's requests to mark, clear or delete an orphan",
          inbox: 'Replies to an agent',
          lease: 'Lease renewals, as beats. Stored; for the hub alone',
          observed: 'Standings in `observe` mode. Stored; for the hub alone',
          baseline: 'The first sight of a Lease. Stored; for the hub alone',
          orphans: "Orphans' deadlines, brake and releases. Stored; for the hub and operators",
          listing: 'The names of pending orphans. Stored; for the hub and operators',
          pulse: 'The pulse. Stored; for the hub alone',
          probe: 'Empty messages that tell store time. Stored; for the hub alone',
        },
      ),
    ),
  crd: () =>
    table(
      ['Field', 'Type', 'Meaning'],
      Object.entries({ spec, status }).flatMap(([part, { properties }]) =>
        Object.entries<any>(properties).map(([name, field]) => [
          code(`${part}.${name}`),
          field.type,
          field.description,
        ]),
      ),
    ),
  keys: () =>
    table(
      ['Key', 'Use'],
      described(
        { ...keys, ...markKeys, mirroredKey },
        {
          state: 'Label: `waiting`, `ready`, `unhealthy`, `silent` or `evicted`',
          evictionWaiting: 'Annotation: why a due eviction has not happened',
          standing: "Annotation outside `native`: the hub's own record",
          holdUntil: 'Annotation that you set: no eviction before this RFC 3339 time',
          holdReason: 'Annotation that you set: shown with the hold',
          rebind: 'Annotation that you set: a new value makes the hub forget the cluster id',
          notReady: 'Taint of an unhealthy cluster',
          unreachable: 'Taint of a silent cluster',
          evicted: 'Taint of an evicted cluster',
          finalizer: 'Finalizer on `native`',
          clusterUid: "Label of a cluster's namespace",
          clusterName: "Annotation of a cluster's namespace",
          mirroredKey: 'Annotation of a Lease: the last renewal that the mirror made',
          since: 'Annotation of an AppliedManifestWork: when it was found to be an orphan',
          uid: 'Annotation of an AppliedManifestWork: the UID that the mark belongs to',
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

test('every link between pages leads somewhere, and the README lists every page', () => {
  const pages = readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`);
  const links = (page: string) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)[^)]*\)/g)].map(([, target]) =>
      join(dirname(page), target!),
    );
  expect(['README.md', ...pages].flatMap(links).filter((path) => !existsSync(path))).toEqual([]);
  expect(links('README.md')).toEqual(expect.arrayContaining(pages));
});
