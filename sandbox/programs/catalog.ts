export interface Program {
  /** Arguments that make it print its version and exit, which shows that a fetched build runs on this system. */
  versionArgs: readonly string[];
  /** The oldest release that has the flags and features used here. */
  oldest?: string;
  /** A conda-forge package, as a match spec. */
  conda?: string;
  /** A Debian package, and the folder in it that holds the program. It `lags` if stable releases carry an old one. */
  debian?: { name: string; folder: string; lags?: boolean };
  homepage: string;
}

const kubernetesDownloads = 'https://kubernetes.io/releases/download/';
const kubernetesServer = {
  versionArgs: ['--version'],
  oldest: '1.28',
  conda: 'kubernetes-server=1.34',
  homepage: kubernetesDownloads,
};
const prometheus = {
  versionArgs: ['--version'],
  debian: { name: 'prometheus', folder: 'usr/bin' },
  homepage: 'https://prometheus.io/download/',
};

const catalog = {
  'nats-server': {
    versionArgs: ['--version'],
    oldest: '2.9',
    debian: { name: 'nats-server', folder: 'usr/sbin', lags: true },
    homepage: 'https://github.com/nats-io/nats-server/releases',
  },
  temporal: {
    versionArgs: ['--version'],
    oldest: '1.0',
    conda: 'temporalio-cli=1.7',
    homepage: 'https://github.com/temporalio/cli/releases',
  },
  etcd: {
    versionArgs: ['--version'],
    oldest: '3.4',
    conda: 'etcd>=3.4.16',
    debian: { name: 'etcd-server', folder: 'usr/bin' },
    homepage: 'https://github.com/etcd-io/etcd/releases',
  },
  'kube-apiserver': kubernetesServer,
  'kube-controller-manager': kubernetesServer,
  kubectl: { versionArgs: ['version', '--client'], conda: 'kubernetes-client=1.34', homepage: kubernetesDownloads },
  helm: {
    versionArgs: ['version'],
    oldest: '3.0',
    conda: 'kubernetes-helm>=3.14',
    homepage: 'https://github.com/helm/helm/releases',
  },
  'docker-compose': {
    versionArgs: ['version'],
    oldest: '2.0',
    conda: 'docker-compose>=2',
    homepage: 'https://github.com/docker/compose/releases',
  },
  prometheus,
  promtool: prometheus,
} satisfies Record<string, Program>;

export type ProgramName = keyof typeof catalog;
export const programs: Record<ProgramName, Program> = catalog;

/** etcd before 3.5 refuses to start on Arm without this. */
export const etcdEnvironment: NodeJS.ProcessEnv = process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {};
