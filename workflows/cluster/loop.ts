import type { Delivery, Sink } from '../../domain/liveness/transition.js';
import type { LookRequest, Purpose } from '../../domain/protocol/looks.js';
import { isWellFormed, signalKinds } from '../../domain/protocol/signals.js';
import type { ClusterState, Input } from '../../domain/protocol/state.js';
import type { Host } from '../host.js';
import { lookOptions, lookRequest, nextLook, nextQuestionMs, takeIn } from './timekeeping.js';

export interface ClusterHost extends Host {
  /** One attempt. A failure is an input too: the loop plans the retry, so that none holds up newer input. */
  look(
    purpose: Purpose,
    request: LookRequest,
    how: { summary: string; local: boolean; timeoutMs: number },
  ): Promise<Input>;
  /** One question to the cluster's witness. A failure is an input here too. */
  ask(cluster: string): Promise<Input>;
  /** Resolves once the sink has the transition, or has been given up on. */
  deliver(delivery: Delivery): Promise<void>;
  show(state: ClusterState, busy: boolean): void;
}

/** One run of a cluster's workflow. It gives the state to continue as new with, or undefined when the object has gone. */
export async function runCluster(carried: ClusterState, host: ClusterHost): Promise<ClusterState | undefined> {
  let state = carried;

  // Signals and answers wait here during a look, so that its result, which is older, is always taken in first.
  const inbox: { input: Input; atMs: number }[] = [];
  for (const [sentAs, name] of signalKinds) {
    host.onSignal(sentAs, (payload) => {
      const signal = { name, payload };
      if (isWellFormed(signal)) inbox.push({ input: { kind: 'signal', signal }, atMs: host.nowMs() });
    });
  }
  host.onQuery('actor', () => state);

  /** Tells a sink its transitions in order, beside the loop below, which never waits for it. */
  async function serve(sink: Sink): Promise<never> {
    const first = (): Delivery | undefined => state.outbox.find((delivery) => delivery.sink === sink);
    for (;;) {
      await host.wait(() => first() !== undefined);
      const delivery = first() as Delivery;
      await host.deliver(delivery);
      const { id } = delivery.transition;
      state = { ...state, outbox: state.outbox.filter((each) => each.sink !== sink || each.transition.id !== id) };
    }
  }
  // Only cancellation ends these, and the loop reports that.
  for (const sink of ['event', 'webhook'] as const) serve(sink).catch(() => undefined);

  // A question runs beside the loop too, so that an address that hangs holds up no recovery.
  let asking = false;
  async function ask(): Promise<void> {
    asking = true;
    const input = await host.ask(state.name);
    inbox.push({ input, atMs: host.nowMs() });
  }

  for (;;) {
    for (const { input, atMs } of inbox.splice(0)) {
      state = takeIn(state, input, atMs);
      if (input.kind === 'asked') asking = false;
    }
    const next = nextLook(state);
    if (!next && state.outbox.length === 0) return undefined;
    // The daily review finds what no watch reports, such as a namespace deleted while the hub was down.
    if (host.runIsOver()) return host.runIsOld() ? { ...state, review: true } : state;

    const inMs = (next?.atMs ?? Infinity) - host.nowMs();
    if (inMs > 0 && !asking && nextQuestionMs(state) <= host.nowMs()) ask().catch(() => undefined);
    const askInMs = asking ? Infinity : nextQuestionMs(state) - host.nowMs();
    host.show(state, inMs <= 0);
    if (!next) await host.wait(() => inbox.length > 0 || state.outbox.length === 0, inMs, 'tell the last transitions');
    else if (inMs > 0)
      await host.wait(
        () => inbox.length > 0,
        Math.min(inMs, askInMs),
        askInMs < inMs ? 'ask the witness again' : next.timer,
      );
    else {
      const how = { summary: next.summary, ...lookOptions(state, next.purpose) };
      const input = await host.look(next.purpose, lookRequest(state, host.nowMs()), how);
      state = takeIn(state, input, host.nowMs());
    }
  }
}
