import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import type { Right } from '../../platforms/platform.js';
import { cleanEnvironment } from '../../sandbox/process.js';
import { findPrograms } from '../../sandbox/programs/find.js';
import { useFolder } from '../security/folder.js';
import { save } from '../security/pki.js';

export type Chart = 'hub' | 'agent';
export const chartPath = (chart: Chart) =>
  fileURLToPath(new URL(`../../deploy/helm/rollcall-${chart}`, import.meta.url));

/** Helm with a home of its own, and no cluster unless one is named. */
export async function useHelm() {
  const [{ helm: program }, folder] = await Promise.all([findPrograms(['helm']), useFolder()]);
  const home = folder.fresh();
  const inherited = Object.entries(cleanEnvironment(process.env)).filter(([name]) => !/^(HELM|XDG)_/.test(name));
  const env = { ...Object.fromEntries(inherited), HOME: home, KUBECONFIG: save(home, 'no-cluster', '') };

  async function helm(args: string[], chart: Chart, values: object) {
    const file = save(folder.fresh(), 'values', JSON.stringify({ image: { repository: 'example.test/r' }, ...values }));
    return (await promisify(execFile)(program, [...args, chartPath(chart), '--values', file], { env })).stdout;
  }
  async function render(chart: Chart, values: object): Promise<any[]> {
    const text = await helm(['template', 'rollcall', '--kube-version=1.34.0'], chart, values);
    return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
  }
  return { helm, render, folder };
}

/** One line for each verb, so that two sets of rights can be compared however they are grouped. */
export const spelled = (rights: Right[]) =>
  new Set(
    rights.flatMap(({ verbs, group, resource, namespace, name }) =>
      verbs.map((verb) => [verb, group, resource, namespace, name].join(' ')),
    ),
  );

/** What the roles among these objects allow one service account. */
export function grantedTo(account: string, objects: any[]) {
  const bindings = objects.filter(({ subjects }) => subjects?.some(({ name }: any) => name === account));
  return spelled(
    bindings.flatMap(({ roleRef, metadata: { namespace } }) => {
      const role = objects.find(
        ({ kind, metadata }) =>
          kind === roleRef.kind && metadata.name === roleRef.name && metadata.namespace === namespace,
      );
      return role.rules.map((rule: any) => ({
        verbs: rule.verbs,
        group: rule.apiGroups?.join(),
        resource: (rule.resources ?? rule.nonResourceURLs).join(),
        name: rule.resourceNames?.join(),
        namespace,
      }));
    }),
  );
}
