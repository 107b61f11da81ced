import { fileURLToPath } from 'node:url';
import type { Kube } from '../clients/kubernetes/client.js';
import { isStatus } from '../clients/kubernetes/errors.js';
import type { DraftObject } from '../clients/kubernetes/objects.js';
import { sleep } from '../clients/waiting.js';
import { kebabCase } from '../domain/protocol/names.js';
import { LOOPBACK, withFreePorts } from './ports.js';
import { startProcess, type SupervisedProcess } from './process.js';

/** The built command. This file runs from dist/, and in tests from the source. */
export const rollcallMain = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../dist/cli/main.js' : '../cli/main.js', import.meta.url),
);

/** Settings by their keys in a settings file. */
export type Flags = Record<string, string | number | boolean | undefined>;

const asArguments = (flags: Flags): string[] =>
  Object.entries(flags).flatMap(([key, value]) => (value === undefined ? [] : [`--${kebabCase(key)}=${value}`]));

export interface ServiceOptions {
  /** Names the log. */
  name: string;
  dir: string;
  env: NodeJS.ProcessEnv;
  flags?: Flags;
  nodeArgs?: string[];
  /** Another build's command, in place of this one's. */
  main?: string;
  /** The endpoint that must answer before it counts as started. */
  until?: '/readyz' | '/healthz';
}

export interface Service {
  process: SupervisedProcess;
  /** Of its /healthz, /readyz and /metrics. */
  url: string;
}

/** Starts `rollcall hub`, an agent or the console as a process of its own. */
export function startService(
  command: 'hub' | 'agent' | 'node-agent' | 'console',
  options: ServiceOptions,
): Promise<Service> {
  const { name, dir, env, flags, nodeArgs = [], main = rollcallMain, until = '/readyz' } = options;
  return withFreePorts(async (ports) => {
    const listen = `${LOOPBACK}:${await ports.take()}`;
    const url = `http://${listen}`;
    const started = await startProcess({
      name,
      dir,
      env,
      command: process.execPath,
      args: [...nodeArgs, main, command, ...asArguments({ ...flags, listen })],
      async ready() {
        const response = await fetch(url + until, { signal: AbortSignal.timeout(5_000) });
        await response.arrayBuffer();
        return response.ok;
      },
    });
    return { process: started, url };
  });
}

const crds = {
  group: 'apiextensions.k8s.io',
  version: 'v1',
  plural: 'customresourcedefinitions',
  kind: 'CustomResourceDefinition',
};

/** Resolves once the API server serves them. */
export async function installCrds(kube: Kube, definitions: DraftObject[]): Promise<void> {
  const options = { timeoutMs: 30_000 };
  const install = async (definition: DraftObject): Promise<void> => {
    await kube.create(crds, definition, options).catch((error: unknown) => {
      if (!isStatus(error, 409)) throw error;
    });
    const { group, names, versions } = definition.spec as {
      group: string;
      names: { plural: string; kind: string };
      versions: { name: string; served: boolean }[];
    };
    const resource = {
      group,
      version: versions.find(({ served }) => served)?.name ?? '',
      plural: names.plural,
      kind: names.kind,
    };
    for (let attempts = 1; ; attempts++) {
      try {
        await kube.currentVersion(resource, options);
        return;
      } catch (error) {
        if (attempts >= 300) throw error;
        await sleep(100);
      }
    }
  };
  await Promise.all(definitions.map(install));
}
