import { limits } from './limits.js';
import { isClusterName } from './names.js';

/** What an agent sends to the hub. */
export type Traffic = 'beat' | 'ask' | 'nodes' | 'inventory';

export const floodLimits = {
  /** For one name on one subject. */
  messagesPerSecond: limits.beatsPerSecond,
  bytesPerSecond: 1024 * 1024,
  /** For all the names without a cluster object together. */
  strangersPerSecond: 5_000,
  strangerBytesPerSecond: 4 * 1024 * 1024,
  /** How long the hub does not listen to a flooder. */
  mutedMs: 10_000,
  /** How long after a flood the hub listens only to names that have a cluster object. */
  waryMs: 30_000,
  /** Flooders that the metric and the log name at a time, and for how long after they were last seen. */
  named: 20,
  namedForMs: 120_000,
} as const;

/** Stands for senders that cannot be named. */
export const manyStrangers = '(unknown names)';

interface Tally {
  messages: number;
  bytes: number;
}

/** Counts one subject's messages by sender, a second at a time. */
export class Meter {
  private second = NaN;
  private readonly tallies = new Map<string, Tally>();

  /** Counts a message, and returns who floods if it is over a limit. */
  count(name: string, known: boolean, bytes: number, atMs: number): string | undefined {
    const second = Math.floor(atMs / 1000);
    if (second !== this.second) this.tallies.clear();
    this.second = second;
    if (
      !known &&
      this.exceeds(manyStrangers, bytes, floodLimits.strangersPerSecond, floodLimits.strangerBytesPerSecond)
    )
      return manyStrangers;
    if (!this.exceeds(name, bytes, floodLimits.messagesPerSecond, floodLimits.bytesPerSecond)) return undefined;
    return known || isClusterName(name) ? name : manyStrangers;
  }

  private exceeds(key: string, bytes: number, mostMessages: number, mostBytes: number): boolean {
    const tally = this.tallies.get(key) ?? { messages: 0, bytes: 0 };
    this.tallies.set(key, tally);
    tally.messages += 1;
    tally.bytes += bytes;
    return tally.messages > mostMessages || tally.bytes > mostBytes;
  }
}
