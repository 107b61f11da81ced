import { join } from 'node:path';
import { LOOPBACK, withFreePorts } from '../ports.js';
import { startProcess, type SupervisedProcess } from '../process.js';
import { etcdEnvironment } from '../programs/catalog.js';
import { probe, type Server } from './server.js';

export interface EtcdServer extends Server {
  url: string;
  process: SupervisedProcess;
}

export function startEtcd(command: string, dir: string): Promise<EtcdServer> {
  return withFreePorts(async (ports) => {
    const url = `http://${LOOPBACK}:${await ports.take()}`;
    const peerUrl = `http://${LOOPBACK}:${await ports.take()}`;
    const process = await startProcess({
      name: 'etcd',
      command,
      args: [
        `--data-dir=${join(dir, 'etcd')}`,
        `--listen-client-urls=${url}`,
        `--advertise-client-urls=${url}`,
        `--listen-peer-urls=${peerUrl}`,
        `--initial-advertise-peer-urls=${peerUrl}`,
        `--initial-cluster=default=${peerUrl}`,
        '--logger=zap',
        '--log-level=warn',
      ],
      dir,
      env: etcdEnvironment,
      ready: async () => (JSON.parse(await probe(`${url}/health`)) as { health?: string }).health === 'true',
    });
    return { url, process, stop: () => process.kill().then(ports.release) };
  });
}
