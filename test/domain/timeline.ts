import { witnessAnnotations } from '../../dist/simulation/servers/members.js';
import type { IncidentSettings } from '../../domain/eviction/incidents.js';
import type { Cluster, Policy } from '../../domain/liveness/policy.js';
import { type Standing, stateOf } from '../../domain/liveness/standing.js';
import type { LookReport } from '../../domain/protocol/looks.js';
import { prefixes } from '../../domain/protocol/names.js';
import { giveWord } from '../../dist/simulation/operators.js';
import { Random } from '../../dist/simulation/random.js';
import { World } from '../../dist/simulation/world.js';
import { clusterOf, defaults, startMs } from './fixtures.js';

/** The hub is up and hearing by second 0. */
const bootMs = 5_000;

/**
 * The real hub on the simulation's servers, with no delays and no faults. Steps are queued, and run when a result is
 * asked for. Times are whole seconds from the start. Unless a test says otherwise, G is 40 s and E is 300 s.
 */
export class Timeline {
  private readonly world: World;
  private readonly told = new Map<string, string[]>();
  private readonly standings = new Map<string, Standing>();
  private readonly agents = new Map<string, { body: () => string }>();
  private deafUntilMs = 0;
  private steps: Promise<unknown>;

  constructor(
    policy: Partial<Policy> = {},
    readonly names = ['a'],
    incidents: Partial<IncidentSettings> = {},
  ) {
    const hub = { platform: 'native', replicas: 1, mirrorLeases: false, checkpointInterval: 'auto' } as const;
    const fleet = { clusters: names.length, regions: 0, defaults: { ...defaults, ...policy } };
    const quiet = { backlog: false, longestLatencyMs: 0, timerTickMs: 500, tasksPerRun: 5 };
    this.world = new World(
      { ...hub, ...fleet, ...quiet, brakeThreshold: 0.55, incidents, evictionsPerMinute: 6 },
      new Random(1),
    );
    this.world.store.offsetMs = startMs - bootMs;
    this.world.temporal.onLooked = (report) => this.tell(report);
    this.steps = this.world.time.runUntil(bootMs);
    this.each(names, (name) => this.world.clusters.create(clusterOf(policy, { name })));
  }

  get second() {
    return Math.floor((this.world.time.nowMs - bootMs) / 1000);
  }

  get nowMs() {
    return this.world.store.nowMs;
  }

  /** These agents beat from this second on. A text is sent as it is. */
  beat(report: object | string | (() => object | string) = {}, names = this.names, everySeconds = 10) {
    const body = () => {
      const next = typeof report === 'function' ? report() : report;
      return typeof next === 'string' ? next : JSON.stringify(next);
    };
    return this.each(names, (name) => this.startAgent(name, body, everySeconds * 1000));
  }

  /** These agents send one last beat in this second. */
  die(names = this.names) {
    return this.each(names, (name) => this.startAgent(name, this.agents.get(name)!.body, Infinity));
  }

  edit(change: Partial<Cluster>, names = this.names) {
    return this.each(names, (name) => this.world.clusters.edit(name, change));
  }

  set(policy: Partial<Policy>, name = 'a') {
    return this.step(({ clusters }) =>
      clusters.edit(name, { policy: { ...clusters.settingsOf(name).policy, ...policy } }),
    );
  }

  /** Deletes the object, and makes another of its name. */
  recreate(name = 'a') {
    return this.step(({ clusters }) => {
      const settings = clusters.settingsOf(name);
      clusters.remove(name);
      clusters.create(settings);
    });
  }

  /** Deletes the objects, and makes them again from a backup, with new UIDs. */
  restore({ withStatus }: { withStatus: boolean }, names = this.names) {
    return this.each(names, (name) => this.world.clusters.restore(name, withStatus));
  }

  patch(patch: object, name = 'a') {
    return this.step(({ api }) => api.patch(this.ref(name), patch));
  }

  /** These clusters have a witness, and their API servers answer with this status, or not at all. */
  answer(status: number | undefined, names = this.names) {
    return this.each(names, (name) => {
      this.world.members.answer(name, status);
      this.world.api.patch(this.ref(name), { metadata: { annotations: witnessAnnotations(name) } });
    });
  }

  /** For the outages that these clusters are in now. */
  allow(action: 'approve' | 'evict', names = this.names) {
    return this.each(names, (name) => giveWord(this.world, name, action));
  }

  stopTemporalFor(seconds: number) {
    return this.step(({ temporal }) => temporal.down.begin(seconds * 1000));
  }

  pauseFor(seconds: number) {
    return this.step(({ clusters }) => clusters.pause(seconds * 1000));
  }

  /** No beat is stored and no pulse is written, but a look can still read the store. */
  deafFor(seconds: number) {
    return this.step(({ hubs, time }) => {
      hubs[0]!.followerStalled.begin(seconds * 1000);
      this.deafUntilMs = time.nowMs + seconds * 1000;
    });
  }

  /** Loses the hub's process and every workflow. The new process takes the pulse over after three seconds. */
  restart() {
    return this.step(({ hubs, temporal }) => {
      hubs[0]!.kill(0);
      temporal.loseDatabase();
    });
  }

  /** The mode is the hub's own setting, so this takes a new process. */
  setMode(mode: Policy['mode']) {
    return this.step(({ hubs, setup }) => {
      setup.defaults.mode = mode;
      hubs[0]!.kill(0);
    });
  }

  loseStream() {
    return this.step(({ store }) => store.lose());
  }

  jump({ storeMs = 0, temporalMs = 0 }) {
    return this.step(({ store, temporal }) => {
      store.offsetMs += storeMs;
      temporal.jump(temporalMs);
    });
  }

  /** Runs every second before this one. */
  until(second: number) {
    return this.step(({ time }) => time.runUntil(bootMs + second * 1000));
  }

  /** Each change of state, and of the reason why an eviction waits. */
  async story(name = 'a') {
    await this.steps;
    return this.told.get(name) ?? [];
  }

  /** The seconds at which clusters were evicted. */
  async evictions() {
    const lines = (await Promise.all(this.names.map((name) => this.story(name)))).flat();
    return lines.flatMap((line) => (line.endsWith('evicted') ? parseInt(line) : [])).sort((a, b) => a - b);
  }

  async standing(name = 'a') {
    await this.steps;
    return this.standings.get(name);
  }

  async object(name = 'a'): Promise<any> {
    await this.steps;
    return this.world.api.get(this.ref(name));
  }

  async incidents() {
    await this.steps;
    return this.world.hubs[0]!.replica!.core.view.pulse!.incidents!;
  }

  async questions() {
    await this.steps;
    return this.world.members.questions;
  }

  /** The looks so far, and how often each standing has changed. */
  async work() {
    await this.steps;
    return { looks: this.world.counts.looks, revisions: [...this.standings.values()].map(({ revision }) => revision) };
  }

  private ref(name: string) {
    return { resource: this.world.clusters.resource, name };
  }

  private step(step: (world: World) => unknown) {
    this.steps = this.steps.then(() => step(this.world));
    return this;
  }

  private each(names: string[], step: (name: string) => void) {
    return this.step(() => names.forEach(step));
  }

  private startAgent(name: string, body: () => string, everyMs: number) {
    const { time, store } = this.world;
    const agent = { body };
    this.agents.set(name, agent);
    const beat = () => {
      if (this.agents.get(name) !== agent) return;
      if (time.nowMs < this.deafUntilMs) return time.after(this.deafUntilMs - time.nowMs, beat);
      store.put(prefixes.beat + name, body());
      if (everyMs < Infinity) time.after(everyMs, beat);
    };
    time.after(0, beat);
  }

  private tell({ cluster: { name }, standing }: LookReport) {
    const last = this.standings.get(name);
    const before = last?.uid === standing.uid ? last : undefined;
    this.standings.set(name, standing);
    const state = stateOf(standing);
    const lines = [];
    if (state !== (before ? stateOf(before) : 'waiting') || standing.reason !== (before?.reason ?? ''))
      lines.push(['silent', 'unhealthy'].includes(state) ? `${state} ${standing.reason}` : state);
    if (standing.wait && standing.wait !== before?.wait && standing.wait !== 'RateLimited') lines.push(standing.wait);
    this.told.set(name, [...(this.told.get(name) ?? []), ...lines.map((line) => `${this.second} ${line}`)]);
  }
}
