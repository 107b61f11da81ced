import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Document, isMap, parse, visit } from 'yaml';
import { nodeAgentRights, watchNodeAgentsRights } from '../../agent/nodes/rights.js';
import { klusterletRights, orphanRights } from '../../agent/orphans/rights.js';
import { type Mode, modes } from '../../domain/liveness/policy.js';
import { version } from '../../package.json';
import { platformNamed } from '../../platforms/index.js';
import { clusterCrd } from '../../platforms/native/crd.js';
import { guardBinding, guardPolicy } from '../../platforms/ocm/guard.js';
import { type PlatformName, platformNames } from '../../platforms/platform.js';
import { profileRights } from '../../platforms/profiles.js';
import { hubRights } from '../../platforms/rights.js';
import { witnessRights } from '../../platforms/witness.js';
import { argocdRights } from '../../workers/features/argocd.js';
import { type Chart, chartPath } from './helm.js';

/** Helm reads nothing outside a chart's folder, so the charts hold copies. Run this file with -u to bring them in step. */

const inChart = (chart: Chart, path: string) => join(chartPath(chart), path);
const read = (chart: Chart, path: string) => readFileSync(inChart(chart, path), 'utf8');
const header = '# Written from the source by `npx vitest run test/deploy/copies.test.ts -u`.\n';

function asYaml(value: object) {
  const document = new Document(value, { version: '1.1', aliasDuplicateObjects: false });
  visit(document, (_, node) => void (isMap(node) && node.has('verbs') && (node.flow = true)));
  return header + document.toString({ lineWidth: 0, directives: false });
}

const off = { mirrorLeases: false, manageLifecycle: false, guard: false };

function needs(platform: PlatformName, mode: Mode) {
  const rightsWith = (options: object) => hubRights(platformNamed(platform, { ...off, ...options }), mode);
  const always = rightsWith({});
  const known = new Set(always.map((right) => JSON.stringify(right)));
  const added = Object.keys(off).map((option) => [
    option,
    rightsWith({ [option]: true }).filter((right) => !known.has(JSON.stringify(right))),
  ]);
  return { always, ...Object.fromEntries(added.filter(([, rights]) => rights!.length > 0)) };
}

it("the hub's chart lists the rights of each platform and mode", async () => {
  const platforms = platformNames.map((name) => [
    name,
    {
      defaultMode: platformNamed(name, off).defaults.mode,
      modes: Object.fromEntries(modes.map((mode) => [mode, needs(name, mode)])),
    },
  ]);
  const rights = {
    platforms: Object.fromEntries(platforms),
    argocd: argocdRights('argocdNamespace'),
    profiles: profileRights('publishClusterProfiles'),
    witness: witnessRights(['each'])[0],
  };
  await expect(asYaml(rights)).toMatchFileSnapshot(inChart('hub', 'files/rights.yaml'));
});

it("the agent's chart lists the rights of each optional job", async () => {
  const rights = {
    orphans: orphanRights,
    klusterlet: klusterletRights,
    watchNodeAgents: watchNodeAgentsRights,
    nodeAgent: nodeAgentRights,
  };
  await expect(asYaml(rights)).toMatchFileSnapshot(inChart('agent', 'files/rights.yaml'));
});

it("the hub's chart holds the CRD", async () => {
  await expect(asYaml(clusterCrd)).toMatchFileSnapshot(inChart('hub', 'files/crd.yaml'));
});

it("the hub's chart holds the guard", async () => {
  await expect(asYaml({ objects: [guardPolicy, guardBinding] })).toMatchFileSnapshot(
    inChart('hub', 'files/guard.yaml'),
  );
});

it("the hub's chart holds the alert rules", async () => {
  const alerts = read('hub', '../../monitoring/alerts.yaml');
  await expect(header + alerts).toMatchFileSnapshot(inChart('hub', 'files/alerts.yaml'));
});

it("both charts have the same shared templates, and the package's version", async () => {
  await expect(read('hub', 'templates/_shared.tpl')).toMatchFileSnapshot(inChart('agent', 'templates/_shared.tpl'));
  for (const chart of ['hub', 'agent'] as const)
    expect(parse(read(chart, 'Chart.yaml'))).toMatchObject({ version, appVersion: version });
});
