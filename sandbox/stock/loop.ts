import { sleep } from '../../clients/waiting.js';

/** Does one thing again and again. A failed round is tried again at the next, as the stock parts do. */
export class Loop {
  private running?: { stopping: AbortController; done: Promise<void> };

  constructor(
    private readonly pauseMs: () => number,
    private readonly round: () => Promise<unknown>,
  ) {}

  start(): void {
    if (this.running) return;
    const stopping = new AbortController();
    this.running = { stopping, done: this.run(stopping.signal) };
  }

  /** Resolves once its last round has ended. */
  async stop(): Promise<void> {
    const { running } = this;
    this.running = undefined;
    running?.stopping.abort();
    await running?.done;
  }

  private async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.round().catch(() => undefined);
      await sleep(this.pauseMs(), signal);
    }
  }
}
