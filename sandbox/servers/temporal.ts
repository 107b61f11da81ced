import { resolve } from 'node:path';
import { LOOPBACK, withFreePorts } from '../ports.js';
import { startProcess, type SupervisedProcess } from '../process.js';
import { findPrograms } from '../programs/find.js';
import { probe, type Server, type ServerOptions } from './server.js';

export interface TemporalOptions extends ServerOptions {
  /** Off by default. */
  ui?: boolean;
  /** Preferred ports. One that is taken gives way to a free one. */
  port?: number;
  uiPort?: number;
  dynamicConfig?: Record<string, unknown>;
  sqlitePragmas?: Record<string, string | number>;
  /** For the server's environment, such as GOGC. */
  variables?: NodeJS.ProcessEnv;
}

export interface TemporalServer extends Server {
  address: string;
  port: number;
  namespace: string;
  uiUrl: string | undefined;
  /** Of its HTTP API. */
  httpUrl: string;
  metricsUrl: string;
  dbFile: string;
  process: SupervisedProcess;
}

const NAMESPACE = 'default';
const USUAL_UI_PORT = 8233;

export async function startTemporal(options: TemporalOptions): Promise<TemporalServer> {
  const { ui = false, dynamicConfig = {} } = options;
  const pragmas = { journal_mode: 'WAL', synchronous: 'NORMAL', ...options.sqlitePragmas };
  const { temporal: command } = await findPrograms(['temporal'], options);
  const dir = resolve(options.dir);
  const dbFile = resolve(dir, 'temporal.db');

  return withFreePorts(async (ports) => {
    const port = await ports.take(options.port);
    const [httpPort, metricsPort] = [await ports.take(), await ports.take()];
    const uiPort = ui ? await ports.take(options.uiPort ?? USUAL_UI_PORT) : undefined;
    const uiUrl = uiPort === undefined ? undefined : `http://${LOOPBACK}:${uiPort}`;
    const httpUrl = `http://${LOOPBACK}:${httpPort}`;
    const api = `${httpUrl}/api/v1/namespaces/${NAMESPACE}`;

    const process = await startProcess({
      name: 'temporal',
      command,
      args: [
        ...['server', 'start-dev', `--ip=${LOOPBACK}`, `--port=${port}`, '--log-level=warn'],
        ...[`--http-port=${httpPort}`, `--metrics-port=${metricsPort}`, ui ? `--ui-port=${uiPort}` : '--headless'],
        `--db-filename=${dbFile}`,
        ...Object.entries(pragmas).map(([key, value]) => `--sqlite-pragma=${key}=${value}`),
        ...Object.entries(dynamicConfig).map(
          ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
        ),
      ],
      dir,
      // A home of its own keeps the user's Temporal profiles out, and the server does not call its makers.
      env: { ...options.variables, HOME: dir, XDG_CONFIG_HOME: dir, TEMPORAL_VERSION_CHECK_DISABLED: '1' },
      async ready() {
        await probe(`${api}/workflow-count`);
        if (uiUrl !== undefined) await probe(uiUrl);
        return true;
      },
    });
    const stop = (): Promise<void> => process.kill().then(ports.release);
    const metricsUrl = `http://${LOOPBACK}:${metricsPort}/metrics`;
    return {
      address: `${LOOPBACK}:${port}`,
      port,
      namespace: NAMESPACE,
      uiUrl,
      httpUrl,
      metricsUrl,
      dbFile,
      process,
      stop,
    };
  });
}
