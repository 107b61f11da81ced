// The simulated agents, in a process of their own. Each is the measured build's own Beater, without the probe of its
// API server, so the beats and asks are those of that build's agents.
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
import { share } from './link.js';
import { serveLivez } from './livez.js';

export interface AgentOptions {
  natsUrl: string;
  intervalMs: number;
  size: number;
  buildDir: string;
}

interface Agent {
  stopping: AbortController;
  timer: NodeJS.Timeout;
  beater?: Beater;
}

const connections = 8;
/** For each so many agents, their requests are gathered for a millisecond. A smaller fleet's leave one by one. */
const agentsPerGatherMs = 20_000;
/** Agents ask for their assignment again this often. */
const askPeriodMs = 10 * 60_000;

const log = createLogger({ level: 'silent', format: 'json' });
const running = new Map<string, Agent>();
const links: NatsConnection[] = [];
let intervalMs: number;
let BuildsBeater: typeof Beater;

function launch(cluster: string, afterMs: number): Agent {
  const begin = (): void => {
    const nats = links[Math.floor(hashFraction(cluster) * links.length)] as NatsConnection;
    const report = { healthy: true, clusterId: clusterIdOf(cluster), agentVersion: version };
    const beater = new BuildsBeater(nats, { cluster, intervalMs, report: () => report }, log, agent.stopping.signal);
    void beater.run();
    agent.beater = beater;
    // A real fleet's agents started at different times, so any window holds its share of their asks.
    agent.timer = setTimeout(() => beater.askNow(), Math.random() * askPeriodMs);
  };
  const agent: Agent = { stopping: new AbortController(), timer: setTimeout(begin, afterMs) };
  return agent;
}

const agents = {
  async configure(options: AgentOptions): Promise<void> {
    ({ intervalMs } = options);
    const module = pathToFileURL(join(options.buildDir, 'dist/agent/beater.js'));
    BuildsBeater = ((await import(module.href)) as { Beater: typeof Beater }).Beater;
    const settings = { name: 'rollcall-agent shared', pingInterval: agentPingIntervalMs, timeout: 30_000 };
    while (links.length < connections)
      links.push(share(await connectNats(options, log, settings), Math.floor(options.size / agentsPerGatherMs)));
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
      running.get(name)?.stopping.abort('stopped');
      running.delete(name);
    }
  },

  /** Agents whose last beat was stored, and whom the hub has answered. */
  settled: (): number => [...running.values()].filter(({ beater }) => beater?.assignment && !beater.problem).length,
};

export type Agents = typeof agents;
runInBackground();
serve(agents);
