import { setMaxListeners } from 'node:events';
import { BadKubeconfig, NoKubeconfig } from '../clients/kubernetes/errors.js';
import { createLogger, type Logger, type LogOptions } from '../clients/log.js';
import { describeError, Misconfigured } from '../clients/waiting.js';
import { SettingError } from './settings/errors.js';

export const logKeys = ['logLevel', 'logFormat'] as const;

/** A server that is out of reach must not keep a process from ending. */
const shutdownLimitMs = 8_000;

/** Aborts on the first SIGTERM or SIGINT. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT'] as const) process.on(name, () => stopping.abort());
  return stopping.signal;
}

/** Runs a long-lived command until it is told to stop, and ends the process. */
export async function runService(
  values: { logLevel: LogOptions['level']; logFormat: LogOptions['format'] },
  service: (log: Logger, signal: AbortSignal) => Promise<void>,
): Promise<never> {
  const log = createLogger({ level: values.logLevel, format: values.logFormat });
  const signal = stopSignal();
  setMaxListeners(0, signal);
  signal.addEventListener('abort', () => {
    log.info('shutting down');
    setTimeout(() => {
      log.warn('stopped without waiting any longer for a server');
      process.exit(0);
    }, shutdownLimitMs);
  });
  process.on('uncaughtException', (err) => {
    log.fatal({ err }, 'crashed');
    process.exit(1);
  });

  try {
    await service(log, signal);
  } catch (err) {
    if (!signal.aborted) {
      const explained = [Misconfigured, SettingError, NoKubeconfig, BadKubeconfig].some((kind) => err instanceof kind);
      log.fatal(explained ? {} : { err }, describeError(err));
      process.exit(1);
    }
  }
  log.info('stopped');
  process.exit(0);
}
