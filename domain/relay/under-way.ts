import { limits } from '../protocol/limits.js';
import type { Review } from '../protocol/signals.js';

/** A look for drift may write nothing, so its end is not waited for. */
const driftMs = 250;
/** Bounds on the wait for a look. A verdict's is short while verdicts are quick, since other news waits for it. */
const leastMs = 2_000;
const mostMs = 10_000;

/**
 * Looks that are signalled and not yet written. One is given up on when it takes far longer than the others do. With a
 * fixed time, a hub that is merely slow would be sent more than it can do, and get slower still.
 */
export class UnderWay {
  private readonly looks = new Map<string, { why: Review | 'verdict'; fromMs: number }>();
  private verdicts = 0;
  private enrolling = true;
  /** How long recent verdicts took. */
  private usualMs = 0;

  maySignal(): boolean {
    return this.verdicts < limits.verdictsInFlight;
  }

  /** Enrolments go out half of their limit at a time, which every server handles with less CPU than a trickle. */
  mayEnrol(): boolean {
    const { size } = this.looks;
    this.enrolling = this.enrolling ? size < limits.enrolmentsInFlight : size <= limits.enrolmentsInFlight / 2;
    return this.enrolling;
  }

  has(name: string): boolean {
    return this.looks.has(name);
  }

  awaitsVerdict(name: string): boolean {
    return this.looks.get(name)?.why === 'verdict';
  }

  begin(name: string, why: Review | 'verdict', clockMs: number): void {
    if (why === 'drift' && this.looks.has(name)) return;
    this.drop(name);
    this.looks.set(name, { why, fromMs: clockMs });
    if (why === 'verdict') this.verdicts += 1;
  }

  written(name: string, clockMs: number): void {
    const look = this.looks.get(name);
    if (look?.why === 'verdict') this.usualMs += (clockMs - look.fromMs - this.usualMs) / 8;
    this.drop(name);
  }

  drop(name: string): void {
    if (this.awaitsVerdict(name)) this.verdicts -= 1;
    this.looks.delete(name);
  }

  /** Gives up on those that have taken too long, and returns their names. */
  takeLate(clockMs: number): string[] {
    const verdictMs = Math.min(Math.max(leastMs, 3 * this.usualMs), mostMs);
    const late: string[] = [];
    for (const [name, { why, fromMs }] of this.looks)
      if (clockMs - fromMs >= (why === 'verdict' ? verdictMs : why === 'drift' ? driftMs : mostMs)) late.push(name);
    for (const name of late) this.drop(name);
    return late;
  }
}
