import { findPrograms, type FindOptions } from '../programs/find.js';
import { variableFor } from '../programs/variables.js';
import { startKubernetes, type KubernetesOptions, type KubernetesServer } from './kubernetes.js';
import { startNats, type NatsOptions, type NatsServer } from './nats.js';
import { allOrNone, stopAll, type ServerOptions } from './server.js';
import { startTemporal, type TemporalOptions, type TemporalServer } from './temporal.js';
import { makeTemporaryDir } from './temporary-dir.js';

export interface StackOptions extends FindOptions {
  /** A folder that outlasts `stop()`. By default the stack makes a temporary one, and removes it. */
  dir?: string;
  nats?: Omit<NatsOptions, keyof ServerOptions>;
  temporal?: Omit<TemporalOptions, keyof ServerOptions>;
  kubernetes?: Omit<KubernetesOptions, keyof ServerOptions>;
}

export interface Stack {
  dir: string;
  nats: NatsServer;
  temporal: TemporalServer;
  kubernetes: KubernetesServer;
  /** Points a hub, an agent or a command-line tool at these servers. */
  env: { NATS_URL: string; TEMPORAL_ADDRESS: string; TEMPORAL_NAMESPACE: string; KUBECONFIG: string };
  stop(): Promise<void>;
}

export async function startStack(options: StackOptions = {}): Promise<Stack> {
  const { env = process.env, onProgress, system, sources } = options;
  // One search for all, so that one message names everything that is missing.
  const optional = options.kubernetes?.controllers?.length === 0 ? [] : (['kube-controller-manager'] as const);
  const found = await findPrograms(['nats-server', 'temporal', 'etcd', 'kube-apiserver'], {
    env,
    onProgress,
    system,
    sources,
    optional,
  });

  const folder = options.dir === undefined ? await makeTemporaryDir() : { path: options.dir, remove: async () => {} };
  const dir = folder.path;
  // Each server is handed what was found, so that nothing is searched for or reported twice.
  const paths = Object.fromEntries(Object.entries(found).map(([name, path]) => [variableFor(name), path]));
  const common = { dir, env: { ...env, ...paths }, onProgress, system, sources: [] };

  onProgress?.('Starting NATS, Temporal and Kubernetes');
  const servers = await allOrNone([
    startNats({ ...options.nats, ...common }),
    startTemporal({ ...options.temporal, ...common }),
    startKubernetes({ ...options.kubernetes, ...common }),
  ]).catch(async (error: unknown) => {
    await folder.remove();
    throw error;
  });
  const [nats, temporal, kubernetes] = servers;

  return {
    dir,
    nats,
    temporal,
    kubernetes,
    env: {
      NATS_URL: nats.url,
      TEMPORAL_ADDRESS: temporal.address,
      TEMPORAL_NAMESPACE: temporal.namespace,
      KUBECONFIG: kubernetes.kubeconfigPath,
    },
    stop: () => stopAll(servers).then(() => folder.remove()),
  };
}
