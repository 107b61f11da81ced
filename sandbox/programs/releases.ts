import type { ProgramName } from './catalog.js';
import type { System } from './system.js';

/** One file that a program's makers publish. */
export interface Release {
  label: string;
  url: string;
  checksumUrl: string;
  algorithm: 'sha256' | 'sha512';
  /** The folder that holds the programs, if the file is a .tar.gz. Otherwise the file is the program. */
  folder?: string;
}

// A change here, or to a version in catalog.ts, needs a new GENERATION in cache.ts.
const NATS = '2.14.5';
const TEMPORAL = '1.7.0';
const ETCD = '3.6.4';
const KUBERNETES = '1.34.1';
const HELM = '3.19.0';
const COMPOSE = '2.39.4';
const PROMETHEUS = '3.5.0';

function onGitHub(repository: string, tag: string, file: string, checksums: string, folder?: string): Release {
  const base = `https://github.com/${repository}/releases/download/${tag}`;
  const algorithm = checksums.endsWith('.sha512') ? 'sha512' : 'sha256';
  return { label: file, url: `${base}/${file}`, checksumUrl: `${base}/${checksums}`, algorithm, folder };
}

function kubernetes(program: ProgramName, { os, arch }: System): Release {
  const url = `https://dl.k8s.io/release/v${KUBERNETES}/bin/${os}/${arch}/${program}`;
  return { label: `${program} ${KUBERNETES}`, url, checksumUrl: `${url}.sha256`, algorithm: 'sha256' };
}

/** The Kubernetes project's test bundle, which has its only kube-apiserver for macOS. */
function envtest({ os, arch }: System): Release {
  const tag = `envtest-v${KUBERNETES}`;
  const file = `${tag}-${os}-${arch}.tar.gz`;
  return onGitHub('kubernetes-sigs/controller-tools', tag, file, `${file}.sha512`, 'controller-tools/envtest');
}

/** The releases that hold a program, best first. */
export function releasesOf(program: ProgramName, system: System): Release[] {
  const { os, arch } = system;
  if (!['linux', 'darwin'].includes(os) || !['amd64', 'arm64'].includes(arch)) return [];
  const onLinux = (release: Release): Release[] => (os === 'linux' ? [release] : []);

  switch (program) {
    case 'nats-server': {
      const stem = `nats-server-v${NATS}-${os}-${arch}`;
      return [onGitHub('nats-io/nats-server', `v${NATS}`, `${stem}.tar.gz`, 'SHA256SUMS', stem)];
    }
    case 'temporal': {
      const file = `temporal_cli_${TEMPORAL}_${os}_${arch}.tar.gz`;
      return [onGitHub('temporalio/cli', `v${TEMPORAL}`, file, 'checksums.txt', '.')];
    }
    case 'etcd': {
      const stem = `etcd-v${ETCD}-${os}-${arch}`;
      return [...onLinux(onGitHub('etcd-io/etcd', `v${ETCD}`, `${stem}.tar.gz`, 'SHA256SUMS', stem)), envtest(system)];
    }
    case 'kube-apiserver':
      return [...onLinux(kubernetes(program, system)), envtest(system)];
    case 'kube-controller-manager':
      return onLinux(kubernetes(program, system));
    case 'kubectl':
      return [kubernetes(program, system), envtest(system)];
    case 'helm': {
      const label = `helm-v${HELM}-${os}-${arch}.tar.gz`;
      const url = `https://get.helm.sh/${label}`;
      return [{ label, url, checksumUrl: `${url}.sha256sum`, algorithm: 'sha256', folder: `${os}-${arch}` }];
    }
    case 'docker-compose': {
      const file = `docker-compose-${os}-${arch === 'amd64' ? 'x86_64' : 'aarch64'}`;
      return [onGitHub('docker/compose', `v${COMPOSE}`, file, `${file}.sha256`)];
    }
    case 'prometheus':
    case 'promtool': {
      const stem = `prometheus-${PROMETHEUS}.${os}-${arch}`;
      return [onGitHub('prometheus/prometheus', `v${PROMETHEUS}`, `${stem}.tar.gz`, 'sha256sums.txt', stem)];
    }
  }
}
