import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { NatsConnection } from 'nats';
import { runAgent } from '../../agent/agent.js';
import type { Health } from '../../agent/health.js';
import { createLogger } from '../../clients/log.js';
import { sleep } from '../../clients/waiting.js';
import { prefixes } from '../../domain/protocol/names.js';
import { LOOPBACK } from '../../sandbox/ports.js';
import { type Answer, type SmallApiServer, startApiServer } from './api-server.js';
import { lasts, type Sign, type Truth } from './truth.js';

const log = createLogger({ level: 'silent', format: 'json' });

/** What can be wrong in a member, and what the hub may hear of it. One replica's trouble must not show at all. */
const signs = {
  serverDead: 'illness',
  serverIll: 'illness',
  agentsDead: 'silence',
  linkDown: 'silence',
  tokenRefused: 'doubt',
  badRelease: 'illness',
  replicaDead: undefined,
  replicaCutOff: undefined,
} as const satisfies Record<string, Sign | undefined>;
export type Trouble = keyof typeof signs;

export interface Traits {
  name: string;
  region: string;
  /** Absent for one that goes straight to NATS. */
  balancer?: number;
  hasWitness: boolean;
  replicas: number;
  /** Otherwise it answers the hub 401. */
  servesAnonymous: boolean;
  /** How it fails to answer when it is dead. */
  death: 'drop' | 'hang';
}

/** A member cluster: a small API server, the real agent in this process, and a record of what really befell them. */
export class ChaosMember {
  readonly truth: Truth;
  private readonly troubles: Trouble[] = [];
  private readonly agents: (AbortController | undefined)[] = [];
  private lastConfirmedMs = 0;
  private server?: SmallApiServer;

  constructor(
    readonly traits: Traits,
    private readonly options: { natsUrl: string; intervalMs: number; dir: string },
  ) {
    this.truth = {
      hasWitness: traits.hasWitness,
      spells: [],
      outages: [],
      commonCauses: [],
      illBeatsMs: [],
      foreignTaints: [],
    };
  }

  /** Gives the spec of its Cluster. */
  async start(): Promise<object> {
    const { name, replicas, hasWitness } = this.traits;
    const { url, ca } = (this.server = await startApiServer(name, (token) => this.answerTo(token)));
    for (let replica = 0; replica < replicas; replica++) {
      const kubeconfig = {
        'current-context': name,
        contexts: [{ name, context: { cluster: name, user: name } }],
        clusters: [{ name, cluster: { server: url, 'certificate-authority-data': btoa(ca) } }],
        users: [{ name, user: { token: `replica-${replica}` } }],
      };
      await writeFile(this.kubeconfigOf(replica), JSON.stringify(kubeconfig));
    }
    this.reconcile();
    return hasWitness ? { apiServer: { url, caBundle: btoa(ca) } } : {};
  }

  stop(): void {
    for (const agent of this.agents) agent?.abort();
    this.server?.stop();
  }

  get isWell(): boolean {
    return this.troubles.length === 0 && !this.truth.spells.some(lasts);
  }

  /** Resolves when the trouble is over, or at once for one that lasts. Troubles may overlap. */
  async suffer(trouble: Trouble, forMs: number | undefined): Promise<void> {
    const mend = this.harm(trouble);
    if (forMs !== undefined) await sleep(forMs).then(mend);
  }

  /** Gives the function that mends it. */
  harm(trouble: Trouble): () => void {
    this.troubles.push(trouble);
    this.reconcile();
    return () => {
      this.troubles.splice(this.troubles.indexOf(trouble), 1);
      this.reconcile();
    };
  }

  private has(...troubles: Trouble[]): boolean {
    return troubles.some((trouble) => this.troubles.includes(trouble));
  }

  private answerTo(token: string | undefined): Answer {
    if (this.has('serverDead')) return this.traits.death;
    if (token === undefined && !this.traits.servesAnonymous) return 401;
    if (token !== undefined && this.has('tokenRefused')) return 401;
    if (token !== undefined && this.has('badRelease')) return 'drop';
    if (token === 'replica-1' && this.has('replicaCutOff')) return 'drop';
    return this.has('serverIll') ? 500 : 200;
  }

  /** Brings the record and the agents in line with the troubles. */
  private reconcile(): void {
    const { spells, outages } = this.truth;
    const showing = this.troubles.flatMap((trouble) => signs[trouble] ?? []);
    if (showing.length > 0 && !spells.some(lasts)) spells.push({ fromMs: this.lastConfirmedMs, signs: [] });
    const spell = spells.find(lasts);
    if (spell) {
      spell.signs = [...new Set([...spell.signs, ...showing])];
      if (showing.length === 0) spell.mendedMs ??= Date.now();
      else if (spell.mendedMs !== undefined) spell.mendedMs = undefined;
    }

    const outage = outages.find(lasts);
    const down = this.has('serverDead', 'serverIll');
    if (down && !outage) outages.push({ fromMs: Date.now() });
    if (!down && outage) outage.untilMs = Date.now();

    for (let replica = 0; replica < this.traits.replicas; replica++) {
      const dead = this.has('agentsDead') || (replica === 1 && this.has('replicaDead'));
      if (dead) this.agents[replica]?.abort();
      this.agents[replica] = dead ? undefined : (this.agents[replica] ?? this.startAgent(replica));
    }
  }

  private kubeconfigOf(replica: number): string {
    return join(this.options.dir, `${this.traits.name}-${replica}.kubeconfig`);
  }

  private startAgent(replica: number): AbortController {
    const life = new AbortController();
    const { name } = this.traits;
    const settings = {
      cluster: name,
      clusterId: name,
      natsUrl: this.options.natsUrl,
      kubeconfig: this.kubeconfigOf(replica),
      listen: { host: LOOPBACK, port: 0 },
      heartbeatIntervalMs: this.options.intervalMs,
      version: 'chaos',
    };
    runAgent(settings, ({ nats }) => (this.recordBeats(nats), []), log, life.signal).catch((error: unknown) => {
      if (!life.signal.aborted) throw error;
    });
    return life;
  }

  private recordBeats(nats: NatsConnection): void {
    const request = nats.request.bind(nats);
    nats.request = async (subject, body, ...rest) => {
      const sentAtMs = Date.now();
      const healthy = subject.startsWith(prefixes.beat) ? (JSON.parse(body as string) as Health).healthy : undefined;
      if (healthy === false) this.truth.illBeatsMs.push(sentAtMs);
      const reply = await request(subject, body, ...rest);
      if (healthy && !reply.string().includes('"error"')) {
        this.lastConfirmedMs = Math.max(this.lastConfirmedMs, sentAtMs);
        const spell = this.truth.spells.find(lasts);
        if (spell && sentAtMs >= (spell.mendedMs ?? Infinity)) spell.untilMs = Date.now();
      }
      return reply;
    };
  }
}
