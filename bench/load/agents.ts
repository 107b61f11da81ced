// The simulated agents, in a process of their own. Each is the agent's own Beater, without the probe of its API server.
import { readFileSync } from 'node:fs';
import type { NatsConnection } from 'nats';
import { agentPingIntervalMs, Beater } from '../../agent/beater.js';
import { version } from '../../cli/version.js';
import { createLogger } from '../../clients/log.js';
import { connectNats } from '../../clients/nats.js';
import { sleep } from '../../clients/waiting.js';
import { inboxPrefix } from '../../domain/protocol/names.js';
import { hashFraction } from '../../domain/text/text.js';
import { serve } from '../child.js';
import { clusterIdOf } from '../names.js';
import { inParallel } from '../pacing.js';
import { runInBackground } from './background.js';

export interface AgentOptions {
  natsUrl: string;
  intervalMs: number;
  connectionPerAgent: boolean;
}

const sharedConnections = 8;
const spareFiles = 200;
/** Agents ask for their assignment again this often. */
const askPeriodMs = 10 * 60_000;

// The NATS client makes an error for each request that succeeds, and nothing here reads its stack.
Error.stackTraceLimit = 0;

const log = createLogger({ level: 'silent', format: 'json' });
const running = new Map<string, { stopping: AbortController; beater?: Beater }>();
const own = new Map<string, NatsConnection>();
const shared: NatsConnection[] = [];
let options: AgentOptions;
let hastening: NodeJS.Timeout | undefined;

const open = (name: string, prefix?: string): Promise<NatsConnection> =>
  connectNats(options, log, {
    name: `rollcall-agent ${name}`,
    inboxPrefix: prefix,
    pingInterval: agentPingIntervalMs,
    timeout: 30_000,
  });

/** One agent's late ack must not make all the others on its connection reconnect. */
function share(connection: NatsConnection): NatsConnection {
  const link: Pick<NatsConnection, 'request' | 'subscribe' | 'reconnect' | 'status'> = {
    request: connection.request.bind(connection),
    subscribe: connection.subscribe.bind(connection),
    reconnect: () => Promise.resolve(),
    async *status() {},
  };
  return link as NatsConnection;
}

function checkFileLimit(connections: number): void {
  const limit = Number(/^Max open files\s+(\d+)/m.exec(readFileSync('/proc/self/limits', 'utf8'))?.[1] ?? Infinity);
  if (connections + spareFiles > limit)
    throw new Error(`${connections} connections need a limit of ${connections + spareFiles} open files, not ${limit}`);
}

function launch(cluster: string, spreadMs: number): void {
  const agent: { stopping: AbortController; beater?: Beater } = { stopping: new AbortController() };
  const { signal } = agent.stopping;
  const nats = own.get(cluster) ?? shared[Math.floor(hashFraction(cluster) * shared.length)];
  if (!nats) throw new Error('the agents are not configured');
  const report = { healthy: true, clusterId: clusterIdOf(cluster), agentVersion: version };
  running.set(cluster, agent);
  setTimeout(() => {
    if (signal.aborted) return;
    agent.beater = new Beater(nats, { cluster, intervalMs: options.intervalMs, report: () => report }, log, signal);
    void agent.beater.run();
    // A real fleet's agents started at different times, so any window holds its share of their requests.
    void sleep(Math.random() * askPeriodMs, signal).then(() => agent.beater?.askNow());
  }, Math.random() * spreadMs);
}

const agents = {
  async configure(given: AgentOptions): Promise<void> {
    options = given;
    while (!options.connectionPerAgent && shared.length < sharedConnections) shared.push(share(await open('shared')));
  },

  /** Each begins at a random moment within `spreadMs`. */
  async start(names: string[], spreadMs: number): Promise<void> {
    const fresh = names.filter((name) => !running.has(name));
    const unconnected = options.connectionPerAgent ? fresh.filter((name) => !own.has(name)) : [];
    if (unconnected.length > 0) checkFileLimit(own.size + unconnected.length);
    await inParallel(unconnected, 32, async (name) => own.set(name, await open(name, inboxPrefix(name))));
    for (const name of fresh) launch(name, spreadMs);
  },

  /** A connection stays open, as that of a cluster which has lost its power does. */
  stop(names: string[]): void {
    for (const name of names) {
      running.get(name)?.stopping.abort();
      running.delete(name);
    }
  },

  /** Makes the agents beat in turn at this rate, which must be above their own. 0 ends that. */
  hasten(beatsPerSecond: number): void {
    clearInterval(hastening);
    if (beatsPerSecond === 0) return;
    const all = [...running.values()];
    const startMs = performance.now();
    let sent = 0;
    hastening = setInterval(() => {
      const due = ((performance.now() - startMs) * beatsPerSecond) / 1000;
      for (; sent < due; sent++) all[sent % all.length]?.beater?.beatNow();
    }, 5);
  },

  /** Agents whose last beat was stored, and whom the hub has answered. */
  settled: (): number => [...running.values()].filter(({ beater }) => beater?.assignment && !beater.problem).length,
};

export type Agents = typeof agents;
runInBackground();
serve(agents);
