import { defaultPayloadConverter, tsToMs } from '@temporalio/common';
import { vi } from 'vitest';
import { signalKinds } from '../../domain/protocol/signals.js';
import type { World } from './world.js';

/** Most checks ask a server, and asking more often would take the CPU from what is being waited for. */
export const eventually = <T>(check: () => T | Promise<T>, timeout = 60_000) =>
  vi.waitFor(check, { timeout, interval: 200 });

const eventResource = { group: 'events.k8s.io', version: 'v1', plural: 'events', kind: 'Event' };
const stateOf = (object: any): string | undefined => object.metadata.labels?.['rollcall.dev/state'];

/** One cluster in a test: a sender of beats, and what the API server and Temporal have recorded of it. */
export class Member {
  /** By this machine's clock, which is the store's too, just before the last beat was sent. */
  lastBeatAtMs = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly world: World,
    readonly name: string,
  ) {}

  get ref() {
    return { resource: this.world.resource, name: this.name };
  }

  beat(body: object | string | Uint8Array = '') {
    this.lastBeatAtMs = Date.now();
    const data = typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body);
    this.world.nats.publish(`rollcall.v1.beat.${this.name}`, data);
  }

  startBeating(body: object | string | (() => object | string) = '', everyMs = 300) {
    this.stopBeating();
    const beat = () => this.beat(typeof body === 'function' ? body() : body);
    beat();
    this.timer = setInterval(beat, everyMs);
  }

  stopBeating() {
    clearInterval(this.timer);
  }

  get versions() {
    return this.world.versions.get(this.name) ?? [];
  }

  /** The object as it was last seen. */
  get object() {
    return this.versions.at(-1)?.object;
  }

  get state() {
    return this.object && stateOf(this.object);
  }

  /** Every state that it has been in, leaving out the `waiting` that it may begin with. */
  get states() {
    const all = this.versions.map(({ object }) => stateOf(object)).filter(Boolean);
    return all.filter((state, at) => state !== all[at - 1] && !(at === 0 && state === 'waiting'));
  }

  get condition() {
    return this.object?.status?.conditions?.find(({ type }: any) => type === 'Ready');
  }

  get taints(): string[] {
    return (this.object?.spec?.taints ?? []).map(({ key, effect }: any) => `${key}:${effect}`);
  }

  get waiting(): string | undefined {
    return this.object?.metadata.annotations?.['rollcall.dev/eviction-waiting'];
  }

  /** Waits until it is in this state, and gives the time at which it was seen to enter it. */
  reaches(state: string, timeoutMs?: number) {
    return eventually(() => {
      if (this.state !== state)
        throw new Error(`${this.name} is ${this.state}, not ${state}; it was ${this.states.join(', ')}`);
      return this.versions[this.versions.findLastIndex(({ object }) => stateOf(object) !== state) + 1]!.atMs;
    }, timeoutMs);
  }

  /** The same for a state that it may have left again. */
  passes(state: string, timeoutMs?: number) {
    return eventually(() => {
      const version = this.versions.find(({ object }) => stateOf(object) === state);
      if (!version) throw new Error(`${this.name} was never ${state}; it was ${this.states.join(', ')}`);
      return version.atMs;
    }, timeoutMs);
  }

  get(): Promise<any> {
    return this.world.kube.get(this.ref, { timeoutMs: 30_000 });
  }

  patch(patch: object, subresource?: 'status') {
    return this.world.kube.patch(this.ref, patch, { subresource, timeoutMs: 30_000 });
  }

  /** Deletes its object, and does not wait for what the finalizers guard. */
  async remove() {
    await this.world.kube.delete(this.ref, { timeoutMs: 30_000 });
    await eventually(async () => (await this.get()) && this.patch({ metadata: { finalizers: null } }));
  }

  async events(): Promise<any[]> {
    const { items } = await this.world.kube.list(eventResource, {
      namespace: this.world.resource.within?.namespace ?? 'default',
      fieldSelector: `regarding.name=${this.name}`,
    });
    return items.sort((a: any, b: any) => a.eventTime.localeCompare(b.eventTime));
  }

  async eventReasons() {
    return (await this.events()).map(({ reason }) => reason);
  }

  get workflow() {
    return this.world.temporal.workflow.getHandle(`cluster:${this.name}`);
  }

  /** The events of each run of its workflow, the oldest run first. */
  async runs() {
    const runs = [];
    let runId: string | undefined;
    do {
      const { events } = await this.world.temporal.workflow.getHandle(`cluster:${this.name}`, runId).fetchHistory();
      runs.unshift(events!);
      runId = events![0]!.workflowExecutionStartedEventAttributes!.continuedExecutionRunId || undefined;
    } while (runId);
    return runs;
  }

  /** The timers that its workflow has set, in all runs. */
  async timers() {
    return (await this.runs()).flat().flatMap(({ timerStartedEventAttributes: timer, userMetadata }) =>
      timer
        ? {
            summary: defaultPayloadConverter.fromPayload<string>(userMetadata!.summary!),
            ms: tsToMs(timer.startToFireTimeout),
          }
        : [],
    );
  }

  /** The payloads of the signals of this kind, in all runs. */
  async signals(name = 'heartbeat'): Promise<any[]> {
    const signalled = (await this.runs()).flat().map((event) => event.workflowExecutionSignaledEventAttributes);
    return signalled
      .filter((each) => signalKinds.get(each?.signalName ?? '') === name)
      .map((each) => defaultPayloadConverter.fromPayload(each!.input!.payloads![0]!));
  }
}
