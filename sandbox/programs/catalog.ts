export interface Program {
  /** Arguments that make it print its version and exit, which shows that a fetched build runs on this system. */
  versionArgs: readonly string[];
  /** A conda-forge package, as a match spec. */
  conda?: string;
  debian?: string;
  homepage: string;
}

const kubernetesDownloads = 'https://kubernetes.io/releases/download/';
const kubernetesServer = { versionArgs: ['--version'], conda: 'kubernetes-server=1.34', homepage: kubernetesDownloads };
const prometheus = { versionArgs: ['--version'], debian: 'prometheus', homepage: 'https://prometheus.io/download/' };

const catalog = {
  'nats-server': {
    versionArgs: ['--version'],
    debian: 'nats-server',
    homepage: 'https://github.com/nats-io/nats-server/releases',
  },
  temporal: {
    versionArgs: ['--version'],
    conda: 'temporalio-cli=1.7',
    homepage: 'https://github.com/temporalio/cli/releases',
  },
  etcd: {
    versionArgs: ['--version'],
    conda: 'etcd>=3.4.16',
    debian: 'etcd-server',
    homepage: 'https://github.com/etcd-io/etcd/releases',
  },
  'kube-apiserver': kubernetesServer,
  'kube-controller-manager': kubernetesServer,
  kubectl: { versionArgs: ['version', '--client'], conda: 'kubernetes-client=1.34', homepage: kubernetesDownloads },
  helm: { versionArgs: ['version'], conda: 'kubernetes-helm>=3.14', homepage: 'https://github.com/helm/helm/releases' },
  'docker-compose': {
    versionArgs: ['version'],
    conda: 'docker-compose>=2',
    homepage: 'https://github.com/docker/compose/releases',
  },
  prometheus,
  promtool: prometheus,
} satisfies Record<string, Program>;

export type ProgramName = keyof typeof catalog;
export const programs: Record<ProgramName, Program> = catalog;

export function variableFor(name: ProgramName): string {
  return `ROLLCALL_BIN_${name.toUpperCase().replaceAll('-', '_')}`;
}

/** etcd before 3.5 refuses to start on Arm without this. */
export const etcdEnvironment: NodeJS.ProcessEnv = process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {};
