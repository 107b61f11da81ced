import { randomUUID } from 'node:crypto';
import { connect } from 'nats';
import { expect } from 'vitest';
import type { AgentPart } from '../../agent/agent.js';
import { hubHashOf, orphanClerk } from '../../agent/orphans/index.js';
import type { Kube } from '../../clients/kubernetes/client.js';
import { readPendingOrphans } from '../../clients/orphans.js';
import { appliedWorks, manifestWorks } from '../../domain/orphans/names.js';
import { inboxPrefix } from '../../domain/protocol/names.js';
import { platformFixture } from '../../sandbox/platforms/index.js';
import { eventually } from './member.js';
import { silentLog, type World } from './world.js';

export const ocm = platformFixture('ocm');
export const ocmHub = { platform: 'ocm', mode: 'enforce', evictionDelay: 'never' };
export const hubServer = 'https://hub.example:6443';
export const hubHash = hubHashOf(hubServer);
export const oldHubHash = hubHashOf('https://old-hub.example:6443');
export const patiently = { timeoutMs: 30_000 };

/** One cluster's works on the hub, and its records in a member's API server that it shares by agent id. */
export class Site {
  readonly agentId: string;
  private readonly stops: (() => Promise<void>)[] = [];

  constructor(
    private readonly world: World,
    readonly kube: Kube,
    readonly name: string,
  ) {
    this.agentId = `agent-of-${name}`;
  }

  async join(delay: string, annotations?: Record<string, string>) {
    await ocm.createCluster(this.world.kube, this.name, { timings: { orphanEvictionDelay: delay }, annotations });
    return this;
  }

  /** The agent's orphan handling, in this process. Each call starts one more replica. */
  async startAgent(port = this.world.stack.nats.port, kube = this.kube, makePart?: (agent: any) => AgentPart) {
    const options = { inboxPrefix: inboxPrefix(this.name), maxReconnectAttempts: -1, reconnectTimeWait: 100 };
    const nats = await connect({ servers: `127.0.0.1:${port}`, ...options });
    const stopping = new AbortController();
    const agent = { cluster: this.name, replica: randomUUID(), kube, nats, log: silentLog };
    const part = makePart?.(agent) ?? orphanClerk(agent, { agentId: this.agentId, hubServer });
    const running = part!.run(stopping.signal);
    this.stops.push(async () => {
      stopping.abort();
      await running;
      await nats.close();
    });
  }

  async stopAgent() {
    await Promise.all(this.stops.splice(0).map((stop) => stop()));
  }

  annotate(annotations: Record<string, string | null>) {
    return this.world.member(this.name).patch({ metadata: { annotations } });
  }

  setDelay(delay: string) {
    return this.annotate({ 'rollcall.dev/orphan-eviction-delay': delay });
  }

  addWork(work: string) {
    const metadata = { namespace: this.name, name: this.workName(work) };
    return this.world.kube.create(manifestWorks, { metadata }, patiently);
  }

  removeWork(work: string) {
    return this.world.kube.delete(
      { resource: manifestWorks, namespace: this.name, name: this.workName(work) },
      patiently,
    );
  }

  workName(work: string) {
    return `${this.name}-${work}`;
  }

  ref(work: string, hash = hubHash) {
    return { resource: appliedWorks, name: `${hash}-${this.workName(work)}` };
  }

  addRecord(work: string, { hash = hubHash, agentId = this.agentId as string | null, metadata = {} } = {}) {
    const spec = { hubHash: hash, manifestWorkName: this.workName(work), agentID: agentId ?? undefined };
    return this.kube.create(
      appliedWorks,
      { metadata: { name: this.ref(work, hash).name, ...metadata }, spec },
      patiently,
    );
  }

  record(work: string, hash = hubHash): Promise<any> {
    return this.kube.get(this.ref(work, hash), patiently);
  }

  setStart(work: string, atMs: number | null) {
    const status = { evictionStartTime: atMs && new Date(atMs).toISOString() };
    return this.kube.patch(this.ref(work), { status }, { ...patiently, subresource: 'status' });
  }

  /** Waits until the record is marked, and gives the start in its annotation. */
  marked(work: string) {
    return eventually(async () => {
      const { annotations, uid } = (await this.record(work)).metadata;
      expect(annotations?.['rollcall.dev/orphaned-uid']).toBe(uid);
      return Date.parse(annotations['rollcall.dev/orphaned-since']);
    });
  }

  unmarked(work: string) {
    return eventually(async () => {
      const { metadata, status } = await this.record(work);
      expect([metadata.annotations, status?.evictionStartTime]).toEqual([undefined, undefined]);
    });
  }

  /** Waits until the record is gone, and gives the time at which that was seen. */
  async deleted(work: string, hash = hubHash) {
    await eventually(async () => expect(await this.record(work, hash)).toBeUndefined());
    return Date.now();
  }

  async pending() {
    return (await readPendingOrphans(this.world.store)).clusters.find(({ cluster }) => cluster === this.name);
  }

  waits(reason: string | RegExp) {
    return eventually(async () => expect((await this.pending())?.waiting).toMatch(reason));
  }

  /** Waits until the hub lists an orphan, and gives the first deadline. */
  dueMs() {
    return eventually(async () => (await this.pending())!.orphans[0]!.dueMs);
  }

  get workflow() {
    return this.world.temporal.workflow.getHandle(`orphans:${this.name}`);
  }

  tells(reason: string) {
    return eventually(async () => expect(await this.world.member(this.name).eventReasons()).toContain(reason));
  }
}
