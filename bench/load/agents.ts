// The simulated agents, in a process of their own. Each is the measured build's own Beater, without the check of its
// API server. In a large fleet each is a Sender.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { NatsConnection } from 'nats';
import { agentPingIntervalMs, type Beater } from '../../agent/beater.js';
import { version } from '../../cli/version.js';
import { createLogger } from '../../clients/log.js';
import { connectNats } from '../../clients/nats.js';
import { hashFraction } from '../../domain/text/text.js';
import { serve } from '../child.js';
import { clusterIdOf } from '../names.js';
import { runInBackground } from './background.js';
import { serveLivez } from './livez.js';
import { askPeriodMs, Sender } from './senders.js';

export interface AgentOptions {
  natsUrl: string;
  intervalMs: number;
  lean: boolean;
  buildDir: string;
}

interface Agent {
  timer: NodeJS.Timeout;
  beater?: Beater | Sender;
  stop?: () => void;
}

const connections = 8;

// The NATS client makes an error for each request that succeeds, and nothing here reads its stack.
Error.stackTraceLimit = 0;

const log = createLogger({ level: 'silent', format: 'json' });
const running = new Map<string, Agent>();
const links: NatsConnection[] = [];
let options: AgentOptions;
let BuildsBeater: typeof Beater;

/** One agent's late ack must not make all the others on its connection reconnect. */
function share(connection: NatsConnection): NatsConnection {
  const link: Pick<NatsConnection, 'request' | 'publish' | 'subscribe' | 'reconnect' | 'status'> = {
    request: connection.request.bind(connection),
    publish: connection.publish.bind(connection),
    subscribe: connection.subscribe.bind(connection),
    reconnect: () => Promise.resolve(),
    async *status() {},
  };
  return link as NatsConnection;
}

function makeBeater(cluster: string): Required<Omit<Agent, 'timer'>> {
  const nats = links[Math.floor(hashFraction(cluster) * links.length)] as NatsConnection;
  const report = { healthy: true, clusterId: clusterIdOf(cluster), agentVersion: version };
  const own = { cluster, intervalMs: options.intervalMs, report: () => report };
  if (options.lean) {
    const sender = new Sender(nats, own);
    return { beater: sender, stop: () => sender.stop() };
  }
  const stopping = new AbortController();
  return { beater: new BuildsBeater(nats, own, log, stopping.signal), stop: () => stopping.abort() };
}

function launch(cluster: string, afterMs: number): Agent {
  const begin = (): void => {
    const { beater } = Object.assign(agent, makeBeater(cluster));
    void beater.run();
    // A real fleet's agents started at different times, so any window holds its share of their asks.
    agent.timer = setTimeout(() => beater.askNow(), Math.random() * askPeriodMs);
  };
  const agent: Agent = { timer: setTimeout(begin, afterMs) };
  return agent;
}

const agents = {
  async configure(given: AgentOptions): Promise<void> {
    options = given;
    const module = pathToFileURL(join(options.buildDir, 'dist/agent/beater.js'));
    BuildsBeater = ((await import(module.href)) as { Beater: typeof Beater }).Beater;
    const settings = { name: 'rollcall-agent shared', pingInterval: agentPingIntervalMs, timeout: 30_000 };
    while (links.length < connections) links.push(share(await connectNats(options, log, settings)));
  },

  /** Questions do not say which cluster they are for, so it answers for all while any agent runs. */
  async serveWitness(): Promise<{ url: string; caBundle: string }> {
    const { url, ca } = await serveLivez((_, response) => (running.size > 0 ? response.end('ok') : response.destroy()));
    return { url, caBundle: ca };
  },

  /** Each begins at a random moment within `spreadMs`. */
  start(names: string[], spreadMs: number): void {
    for (const name of names) if (!running.has(name)) running.set(name, launch(name, Math.random() * spreadMs));
  },

  stop(names: string[]): void {
    for (const name of names) {
      clearTimeout(running.get(name)?.timer);
      running.get(name)?.stop?.();
      running.delete(name);
    }
  },

  /** Agents whose last beat was stored, and whom the hub has answered. */
  settled: (): number => [...running.values()].filter(({ beater }) => beater?.assignment && !beater.problem).length,
};

export type Agents = typeof agents;
runInBackground();
serve(agents);
