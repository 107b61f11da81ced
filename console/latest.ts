import { describeError, sleep } from '../clients/waiting.js';

const leastPauseMs = 1_000;
/** A quick read is worth waiting for. After that, the last value is given with its age. */
const patienceMs = 400;
/** A value this old would be shown as stale, though it is old only because nobody was looking. */
const unattendedMs = 10_000;
const unattendedPatienceMs = 5_000;

/**
 * The last value of a costly read, which every open page shares. It is read again only when it is asked for, one
 * read at a time, after a pause of twice the last read's length, within 1 to 5 s.
 */
export class Latest<T> {
  private value?: T;
  private problem?: string;
  private readAtMs = 0;
  private nextAtMs = 0;
  private reading?: Promise<void>;

  constructor(private readonly read: () => Promise<T>) {}

  async get(): Promise<{ value?: T; ageMs: number; problem?: string }> {
    const overdueMs = performance.now() - this.nextAtMs;
    if (overdueMs >= 0 && !this.reading) {
      this.reading = this.refresh().finally(() => (this.reading = undefined));
      const isFresh = this.value !== undefined && overdueMs < unattendedMs;
      await Promise.race([this.reading, sleep(isFresh ? patienceMs : unattendedPatienceMs)]);
    } else if (this.value === undefined && this.problem === undefined) {
      await Promise.race([this.reading, sleep(unattendedPatienceMs)]);
    }
    return { value: this.value, ageMs: performance.now() - this.readAtMs, problem: this.problem };
  }

  /** The next `get` reads again, since an action has changed something. */
  expire(): void {
    this.nextAtMs = performance.now();
  }

  private async refresh(): Promise<void> {
    const startMs = performance.now();
    try {
      this.value = await this.read();
      this.readAtMs = startMs;
      this.problem = undefined;
    } catch (error) {
      this.problem = describeError(error);
    }
    const endMs = performance.now();
    this.nextAtMs = endMs + Math.min(Math.max(leastPauseMs, 2 * (endMs - startMs)), unattendedMs / 2);
  }
}
