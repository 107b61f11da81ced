import { type Actor, type Input, newActor, step } from '../domain/liveness/actor.js';
import { lookRequest, plan } from '../domain/liveness/plan.js';
import type { Purpose } from '../domain/protocol/looks.js';
import type { ClusterSignal } from '../domain/protocol/signals.js';
import { look } from './look.js';
import { Violation } from './truth.js';
import type { World } from './world.js';

const mostLooksInTenSeconds = 40;

/** The loop of workflows/cluster.ts, around the real actor and plan. */
export class ClusterWorkflow {
  private actor: Actor;
  private readonly inbox: ClusterSignal[] = [];
  private busy = false;
  private timer = 0;
  private latestMs = -Infinity;
  private burst = { fromMs: -Infinity, looks: 0 };

  constructor(
    private readonly world: World,
    private readonly name: string,
  ) {
    this.actor = newActor(name);
  }

  /** A workflow's time stands still while the server's clock is behind what it has seen. */
  private get nowMs(): number {
    return (this.latestMs = Math.max(this.latestMs, this.world.temporal.nowMs));
  }

  signal(signal: ClusterSignal): void {
    this.world.note(() => `${this.name} is signalled: ${signal.name} ${JSON.stringify(signal.payload)}`);
    this.inbox.push(signal);
    this.advance();
  }

  advance(): void {
    if (this.busy) return;
    this.busy = true;
    this.world.temporal.dispatch(() => this.task());
  }

  private task(result?: Input): void {
    const { temporal, time, truth } = this.world;
    if (temporal.workflows.get(this.name) !== this) return;
    if (result) this.actor = step(this.actor, result, this.nowMs);
    if (result?.kind === 'looked' && result.result.outcome !== 'gone') truth.workflowLearnt(this.name, result.result);
    for (const signal of this.inbox.splice(0)) this.actor = step(this.actor, { kind: 'signal', signal }, this.nowMs);

    const next = plan(this.actor);
    const timer = ++this.timer;
    if (!next) temporal.workflows.delete(this.name);
    else if (next.atMs <= this.nowMs) this.look(next.purpose);
    else {
      this.busy = false;
      time.after((next.timerAtMs ?? next.atMs) - this.nowMs, () => timer === this.timer && this.advance());
    }
  }

  private look(purpose: Purpose): void {
    const { world, name } = this;
    const { time, temporal, counts } = world;
    if (time.nowMs - this.burst.fromMs > 10_000) this.burst = { fromMs: time.nowMs, looks: 0 };
    if (++this.burst.looks > mostLooksInTenSeconds) throw new Violation('spinning', name, `it keeps trying ${purpose}`);

    const startedAtMs = this.nowMs;
    counts.looks += 1;
    look(world, purpose, lookRequest(this.actor, startedAtMs), (result) => {
      world.note(() => `${name} looked: ${purpose}, ${result?.outcome ?? 'failed'}`);
      if (!result) counts.failedLooks += 1;
      const input: Input = result
        ? { kind: 'looked', purpose, startedAtMs, result }
        : { kind: 'failed', purpose, message: 'injected' };
      temporal.dispatch(() => this.task(input));
    });
  }
}
