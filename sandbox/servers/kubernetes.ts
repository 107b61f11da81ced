import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { LOOPBACK, withFreePorts } from '../ports.js';
import { startProcess, type SupervisedProcess } from '../process.js';
import { findPrograms } from '../programs/find.js';
import { startEtcd } from './etcd.js';
import { KubernetesAccess } from './kubernetes-access.js';
import { probe, stopAll, type Server, type ServerOptions } from './server.js';

export interface KubernetesOptions extends ServerOptions {
  /** What kube-controller-manager runs: by default namespaces and garbage collection. With none, it is not started. */
  controllers?: readonly string[];
  apiServerArgs?: readonly string[];
  controllerManagerArgs?: readonly string[];
  /** Records the metadata of every write, as JSON lines. */
  auditLog?: boolean;
}

export interface KubernetesServer extends Server {
  url: string;
  port: number;
  /** Its CA, as PEM. */
  authority: string;
  /** The admin's. */
  kubeconfigPath: string;
  /**
   * Writes a kubeconfig and gives its path. `hub` is an admin. `agent` and `user-1` to `user-9` have no rights
   * until a role is bound to them. `serverUrl` can name a proxy.
   */
  kubeconfigFor(user: string, serverUrl?: string): string;
  /** The file exists only with `auditLog`. */
  auditLogPath: string;
  etcdUrl: string;
  etcd: SupervisedProcess;
  apiServer: SupervisedProcess;
  controllerManager: SupervisedProcess | undefined;
  /** Starts a controller manager that the caller stops. It gives nothing if that program is not to be had. */
  startControllers(controllers: readonly string[]): Promise<Component | undefined>;
}

const CONTROLLER_MANAGER = 'kube-controller-manager';
const DEFAULT_CONTROLLERS = ['namespace-controller', 'garbage-collector-controller'];

export const WITHOUT_CONTROLLER_MANAGER =
  'Running without kube-controller-manager: a deleted namespace stays Terminating, and objects outlive their deleted ' +
  'owners. To have it, put it on PATH or set ROLLCALL_BIN_KUBE_CONTROLLER_MANAGER.';

/** The API server waits a minute for open watches before it ends. */
const API_SERVER_STOP_TIMEOUT_MS = 3000;

interface Component extends Server {
  port: number;
  url: string;
  process: SupervisedProcess;
}

interface ComponentOptions {
  name: string;
  command: string;
  args: readonly string[];
  healthPaths: readonly string[];
  headers?: Record<string, string>;
}

function startComponent(options: ComponentOptions, dir: string, access: KubernetesAccess): Promise<Component> {
  const { name, command, args, healthPaths, headers } = options;
  return withFreePorts(async (ports) => {
    const port = await ports.take();
    const url = `https://${LOOPBACK}:${port}`;
    const process = await startProcess({
      name,
      command,
      args: [`--bind-address=${LOOPBACK}`, `--secure-port=${port}`, ...args],
      dir,
      async ready() {
        for (const path of healthPaths) await probe(url + path, { ca: access.authority(), headers });
        return true;
      },
      stopTimeoutMs: API_SERVER_STOP_TIMEOUT_MS,
    });
    return { port, url, process, stop: () => process.kill().then(ports.release) };
  });
}

function apiServerArgs(etcdUrl: string, access: KubernetesAccess): string[] {
  return [
    `--etcd-servers=${etcdUrl}`,
    `--advertise-address=${LOOPBACK}`,
    '--endpoint-reconciler-type=none',
    `--cert-dir=${access.certDir}`,
    `--token-auth-file=${access.tokenFile}`,
    '--authorization-mode=RBAC',
    `--service-account-key-file=${access.serviceAccountKeyFile}`,
    `--service-account-signing-key-file=${access.serviceAccountKeyFile}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    '--service-cluster-ip-range=10.0.0.0/24',
    '--disable-admission-plugins=ServiceAccount',
  ];
}

async function auditArgs(dir: string, logPath: string): Promise<string[]> {
  const policyPath = join(dir, 'audit-policy.yaml');
  const rules = [{ level: 'Metadata', verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] }];
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules };
  await writeFile(policyPath, stringify(policy));
  // Rotation would move away lines that a reader has yet to count.
  return [`--audit-policy-file=${policyPath}`, `--audit-log-path=${logPath}`, '--audit-log-maxsize=100000'];
}

function controllerManagerArgs(controllers: readonly string[], url: string, access: KubernetesAccess): string[] {
  return [
    `--kubeconfig=${access.kubeconfig('controller-manager', url)}`,
    `--controllers=${controllers.join(',')}`,
    '--leader-elect=false',
    `--tls-cert-file=${access.certFile}`,
    `--tls-private-key-file=${access.keyFile}`,
  ];
}

export async function startKubernetes(options: KubernetesOptions): Promise<KubernetesServer> {
  const { controllers = DEFAULT_CONTROLLERS, onProgress } = options;
  const optional = controllers.length > 0 ? ([CONTROLLER_MANAGER] as const) : [];
  const programs = await findPrograms(['etcd', 'kube-apiserver'], { ...options, optional });
  const dir = resolve(options.dir);
  await mkdir(dir, { recursive: true });
  const access = new KubernetesAccess(dir);
  const auditLogPath = join(dir, 'audit.jsonl');
  const started: Server[] = [];

  try {
    const etcd = await startEtcd(programs.etcd, dir);
    started.push(etcd);

    const audit = options.auditLog ? await auditArgs(dir, auditLogPath) : [];
    const apiServer = await startComponent(
      {
        name: 'kube-apiserver',
        command: programs['kube-apiserver'],
        args: [...apiServerArgs(etcd.url, access), ...audit, ...(options.apiServerArgs ?? [])],
        // It can call itself ready just before it has made its own namespaces.
        healthPaths: ['/readyz', '/api/v1/namespaces/default'],
        headers: { authorization: `Bearer ${access.tokenOf('admin')}` },
      },
      dir,
      access,
    );
    started.push(apiServer);
    const { url, port } = apiServer;

    const launchControllers = async (names: readonly string[], command?: string): Promise<Component | undefined> => {
      if (command === undefined) return void onProgress?.(WITHOUT_CONTROLLER_MANAGER);
      const args = [...controllerManagerArgs(names, url, access), ...(options.controllerManagerArgs ?? [])];
      return startComponent({ name: CONTROLLER_MANAGER, command, args, healthPaths: ['/healthz'] }, dir, access);
    };
    const controllerManager =
      controllers.length > 0 ? await launchControllers(controllers, programs[CONTROLLER_MANAGER]) : undefined;
    if (controllerManager) started.push(controllerManager);

    return {
      url,
      port,
      authority: access.authority().toString(),
      kubeconfigPath: access.kubeconfig('admin', url, 'kubeconfig'),
      kubeconfigFor: (user, serverUrl = url) => access.kubeconfig(user, serverUrl),
      auditLogPath,
      etcdUrl: etcd.url,
      etcd: etcd.process,
      apiServer: apiServer.process,
      controllerManager: controllerManager?.process,
      async startControllers(names) {
        const found = await findPrograms([], { ...options, optional: [CONTROLLER_MANAGER] });
        return launchControllers(names, found[CONTROLLER_MANAGER]);
      },
      stop: () => stopAll(started),
    };
  } catch (error) {
    await stopAll(started);
    throw error;
  }
}
