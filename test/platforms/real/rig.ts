import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { connectKubernetes, type Kube } from '../../../clients/kubernetes/client.js';
import { isStatus } from '../../../clients/kubernetes/errors.js';
import type { Resource } from '../../../clients/kubernetes/objects.js';
import { startProcess, type SupervisedProcess } from '../../../sandbox/process.js';
import { type Flags, startService } from '../../../sandbox/rollcall.js';
import { startKubernetes } from '../../../sandbox/servers/kubernetes.js';
import { startStack } from '../../../sandbox/servers/stack.js';
import { makeTemporaryDir } from '../../../sandbox/servers/temporary-dir.js';
import { eventually } from '../../harness/member.js';
import { rollcall } from '../../harness/world.js';
import { certify, save } from '../../security/pki.js';
import { patiently } from '../hub.js';

/** The platforms' own programs, from the folder that a variable names: its `bin/`, beside that release's manifests. */
export function describeReal(platform: string, variable: string, suite: (folder: string) => unknown) {
  const folder = process.env[variable];
  describe(`the real ${platform}`, { timeout: 400_000 }, async () => {
    if (folder) await suite(folder);
    else test('runs beside rollcall', ({ skip }) => skip(`${variable} names no folder: see docs/contributing.md`));
  });
}

export const resourceOf = (apiVersion: string, kind: string): Resource => ({
  group: apiVersion.includes('/') ? apiVersion.split('/')[0]! : '',
  version: apiVersion.split('/').at(-1)!,
  kind,
  plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`,
});

/** Creates each object that is not there yet, waiting for its API and its webhooks. */
export async function create(kube: Kube, ...objects: any[]) {
  for (const object of objects) {
    await eventually(() =>
      kube.create(resourceOf(object.apiVersion, object.kind), object, patiently).catch((error) => {
        if (!isStatus(error, 409)) throw error;
      }),
    );
  }
}

export const namespace = (name: string) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });

/** The objects in these files of a folder, without the lines that a template would have filled in. */
export function manifests(folder: string, names = /\.yaml$/): any[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => names.test(name))
    .flatMap((name) => [...parseAllDocuments(readFileSync(join(folder, name), 'utf8').replace(/^.*\{\{.*\n/gm, ''))])
    .map((document) => document.toJS())
    .filter(Boolean);
}

async function startRig(folder: string) {
  if (!existsSync(join(folder, 'bin'))) throw new Error(`${folder} has no bin/ with the platform's programs.`);
  // Some of these programs have no flag for the address that they listen on.
  if (Object.values(networkInterfaces()).some((addresses) => addresses!.some(({ internal }) => !internal)))
    throw new Error('Run this in a network namespace that has only loopback: see docs/contributing.md.');

  const { path: dir, remove } = await makeTemporaryDir();
  const authority = certify('authority');
  const pair = (name: string) => {
    const { cert, key } = name === authority.name ? authority : certify(name, authority);
    return { cert: save(dir, `${name}.crt`, cert), key: save(dir, `${name}.key`, key) };
  };
  const [ca, proxy, serving] = [pair('authority'), pair('front-proxy'), pair('tls')];
  const [stack, member] = await Promise.all([
    startStack({
      dir,
      kubernetes: {
        controllers: ['certificatesigningrequest-signing-controller'],
        controllerManagerArgs: [`--cluster-signing-cert-file=${ca.cert}`, `--cluster-signing-key-file=${ca.key}`],
        apiServerArgs: [
          `--client-ca-file=${ca.cert}`,
          `--proxy-client-cert-file=${proxy.cert}`,
          `--proxy-client-key-file=${proxy.key}`,
          `--requestheader-client-ca-file=${ca.cert}`,
          '--requestheader-allowed-names=front-proxy',
          '--requestheader-username-headers=X-Remote-User',
          '--requestheader-group-headers=X-Remote-Group',
          '--requestheader-extra-headers-prefix=X-Remote-Extra-',
        ],
      },
    }),
    startKubernetes({ dir: join(dir, 'member'), controllers: ['garbage-collector-controller'] }),
  ]);
  const kube = await connectKubernetes({ kubeconfig: stack.env.KUBECONFIG });
  const memberKube = await connectKubernetes({ kubeconfig: member.kubeconfigPath });
  const processes: SupervisedProcess[] = [];
  const kept = (started: SupervisedProcess) => (processes.push(started), started);

  return {
    dir,
    stack,
    kube,
    member,
    memberKube,
    processes,
    serving,
    /** For a webhook that serves with the certificate in `dir`. */
    clientConfig: (port: number, path: string) => ({
      url: `https://127.0.0.1:${port}${path}`,
      caBundle: Buffer.from(authority.cert).toString('base64'),
    }),
    start: (name: string, program: string, args: string[]) =>
      startProcess({
        name,
        dir,
        args,
        command: join(folder, 'bin', program),
        env: { KUBECONFIG: stack.env.KUBECONFIG },
      }).then(kept),
    service: (command: 'hub' | 'agent', flags: Flags, env: object = {}) =>
      startService(command, {
        name: `rollcall-${command}-${processes.length}`,
        dir,
        flags,
        env: { ...stack.env, ...env },
      }).then((service) => kept(service.process)),
    run: (...args: string[]) => rollcall(args, stack.env),
    get: (resource: Resource, name: string, namespace?: string): Promise<any> =>
      eventually(() => kube.get({ resource, name, namespace }, patiently)),

    /** Has the API server pass these versions of these groups on to an aggregated server. */
    async aggregate(port: number, ...apiVersions: string[]) {
      await create(
        kube,
        {
          apiVersion: 'v1',
          kind: 'Service',
          metadata: { name: 'aggregated', namespace: 'default' },
          spec: { type: 'ExternalName', externalName: 'localhost' },
        },
        ...apiVersions.map((apiVersion) => {
          const [group, version] = apiVersion.split('/');
          const service = { name: 'aggregated', namespace: 'default', port };
          return {
            apiVersion: 'apiregistration.k8s.io/v1',
            kind: 'APIService',
            metadata: { name: `${version}.${group}` },
            spec: {
              group,
              version,
              service,
              insecureSkipTLSVerify: true,
              groupPriorityMinimum: 2000,
              versionPriority: 10,
            },
          };
        }),
      );
      for (const apiVersion of apiVersions)
        await eventually(
          async () => expect((await kube.request('GET', `/apis/${apiVersion}`)).status).toBe(200),
          120_000,
        );
    },
    aggregatedArgs: (port: number) => [
      ...['', 'authentication-', 'authorization-'].map((kind) => `--${kind}kubeconfig=${stack.env.KUBECONFIG}`),
      `--etcd-servers=${stack.kubernetes.etcdUrl}`,
      '--bind-address=127.0.0.1',
      `--secure-port=${port}`,
      `--tls-cert-file=${serving.cert}`,
      `--tls-private-key-file=${serving.key}`,
      '--enable-priority-and-fairness=false',
    ],

    async stop() {
      await Promise.all(processes.map((each) => each.kill()));
      kube.close();
      memberKube.close();
      await Promise.all([stack.stop(), member.stop()]);
      await remove();
    },
  };
}

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** A hub's servers and a member's API server, for one suite. A failing test prints the end of each program's log. */
export function useRig(folder: string): Rig {
  const rig = {} as Rig;
  beforeAll(async () => void Object.assign(rig, await startRig(folder)));
  afterAll(() => rig.stop?.());
  beforeEach(({ onTestFailed }) =>
    onTestFailed(async () => {
      for (const each of rig.processes) console.error(`--- ${each.name}\n${(await each.logTail()).slice(-1_500)}`);
    }),
  );
  return rig;
}

export const stateOf = (cluster: any) => cluster.metadata.labels?.['rollcall.dev/state'];
export const waitOf = (cluster: any) => cluster.metadata.annotations?.['rollcall.dev/eviction-waiting'];
export const statusOf = (object: any, wanted: string) =>
  object.status?.conditions?.find(({ type }) => type === wanted)?.status;
