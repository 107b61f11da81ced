import { access, constants, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { msToTs } from '@temporalio/common';
import { lock } from 'proper-lockfile';
import type { Logger } from '../../clients/log.js';
import { connectTemporal, within } from '../../clients/temporal.js';
import { describeError, Misconfigured, sleep, waitFor } from '../../clients/waiting.js';
import { describeExit, type SupervisedProcess } from '../../sandbox/process.js';
import { findPrograms } from '../../sandbox/programs/find.js';
import { variableFor } from '../../sandbox/programs/variables.js';
import { startNats } from '../../sandbox/servers/nats.js';
import { allOrNone } from '../../sandbox/servers/server.js';
import { startTemporal, type TemporalServer } from '../../sandbox/servers/temporal.js';
import { type EmbeddedPorts, hasPorts, readPorts, writePorts } from './addresses.js';
import { tunedNats, tunedTemporal } from './tuning.js';

/** The dev server's own is a day, and what-if and the report look back further. */
const retention = '14d';
const restartPauseMs = 1_000;

export interface Embedded {
  temporalUiUrl: string | undefined;
  stop(): Promise<void>;
}

/** Runs NATS and Temporal on the data in `dataDir`, and starts either again if it ends. Neither outlives this process. */
export async function startEmbedded(
  dataDir: string,
  asked: EmbeddedPorts | undefined,
  log: Logger,
  signal: AbortSignal,
): Promise<Embedded> {
  const unlock = await claim(dataDir);
  const wanted = asked ?? (hasPorts(dataDir) ? readPorts(dataDir) : undefined);
  const found = await findPrograms(['nats-server', 'temporal'], { onProgress: (message) => log.info(message) }).catch(
    (cause: unknown) => {
      throw new Misconfigured('Cannot start the embedded servers', { cause });
    },
  );
  const env = { [variableFor('nats-server')]: found['nats-server'], [variableFor('temporal')]: found.temporal };
  const [nats, temporal] = await allOrNone([
    startNats({ ...tunedNats, dir: dataDir, env, port: wanted?.nats }),
    startTemporal({
      ...tunedTemporal,
      dir: dataDir,
      env,
      ui: true,
      port: wanted?.temporal,
      uiPort: wanted?.temporalUi,
    }),
  ]);

  const ports = { nats: nats.port, temporal: temporal.port, temporalUi: Number(new URL(temporal.uiUrl ?? '').port) };
  // Running agents know only the port that NATS had. On another, their live clusters would fall silent.
  const fixed = asked ? (['nats', 'temporal', 'temporalUi'] as const) : (['nats'] as const);
  const taken = fixed.find((server) => wanted && wanted[server] !== ports[server]);
  if (taken) {
    throw new Misconfigured(
      `Port ${wanted?.[taken]} of the embedded servers is in use. ` +
        'Free it, or choose others with --embedded-ports and restart the agents.',
    );
  }
  await writePorts(dataDir, ports);

  const processes = [nats.process, temporal.process];
  const supervising = processes.map((server) => keepRunning(server, log, signal));
  await waitFor('the embedded Temporal', () => keepHistories(temporal), log, signal);
  log.info({ dataDir, nats: nats.url, temporal: temporal.address, ui: temporal.uiUrl }, 'the embedded servers run');
  return {
    temporalUiUrl: temporal.uiUrl,
    async stop() {
      await Promise.all([...processes.map((server) => server.stop()), ...supervising]);
      await unlock();
    },
  };
}

/** Two sets of servers on the same files would ruin them. The lock of a hub that was killed runs out within the retries. */
async function claim(dataDir: string): Promise<() => Promise<void>> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await access(dataDir, constants.W_OK);
    const retries = { retries: 14, factor: 1, minTimeout: 500 };
    return await lock(dataDir, { lockfilePath: join(dataDir, 'hub.lock'), stale: 5_000, update: 1_000, retries });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ELOCKED')
      throw new Misconfigured(`Another embedded hub is running in ${dataDir}. Stop it, or give another --data-dir.`);
    throw new Misconfigured(`Cannot use ${dataDir} as the data directory`, { cause });
  }
}

async function keepRunning(server: SupervisedProcess, log: Logger, signal: AbortSignal): Promise<void> {
  for (let exit = await server.exited; !signal.aborted; exit = await server.exited) {
    log.error({ log: server.logPath }, `the embedded ${server.name} ${describeExit(exit)}; starting it again`);
    await sleep(restartPauseMs, signal);
    if (signal.aborted) return;
    await server.start().catch((error: unknown) => log.error({ why: describeError(error) }, 'it did not start'));
  }
}

async function keepHistories({ address, namespace }: TemporalServer): Promise<void> {
  const client = await connectTemporal({ temporalAddress: address, temporalNamespace: namespace });
  const config = { workflowExecutionRetentionTtl: msToTs(retention) };
  await within(client, 10_000, () => client.workflowService.updateNamespace({ namespace, config })).finally(() =>
    client.connection.close(),
  );
}
