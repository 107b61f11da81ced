/** A lone failed proof is let pass, or an API server that sheds a request now and then would stop every verdict. */
const failuresThatDeafen = 2;

/** An unbroken run of proofs that a watch hears. Its times are by any clock that only runs forward. */
export class Spell {
  private startMs?: number;
  private provenAtMs: number;
  private failures = 0;

  /** A new watch is given one gap for its first proof, so that a quick restart breaks no spell. */
  constructor(clockMs: number) {
    this.startMs = this.provenAtMs = clockMs;
  }

  prove(clockMs: number, maxGapMs: number): void {
    this.startMs = this.sinceMs(clockMs, maxGapMs) ?? clockMs;
    this.provenAtMs = clockMs;
    this.failures = 0;
  }

  fail(): void {
    if (++this.failures >= failuresThatDeafen) this.startMs = undefined;
  }

  /** Undefined while it is deaf. */
  sinceMs(clockMs: number, maxGapMs: number): number | undefined {
    return clockMs - this.provenAtMs <= maxGapMs ? this.startMs : undefined;
  }
}
