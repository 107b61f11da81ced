import { orphanLimits } from '../../domain/orphans/names.js';

/** Other large inventories were being worked on for all of the wait. */
export class NoTurn extends Error {
  override name = 'NoTurn';
}

/** Bounds the inventories of more than one page that a replica holds at a time. They are served in order of arrival. */
export class Turns {
  private free: number = orphanLimits.largeAtOnce;
  private readonly waiting = new Set<() => void>();

  /** `work` calls `takeTurn` if it needs one, and keeps it until it ends. */
  async run<T>(work: (takeTurn: () => Promise<void>) => Promise<T>): Promise<T> {
    let taken = false;
    try {
      return await work(async () => {
        if (!taken) await this.take();
        taken = true;
      });
    } finally {
      if (taken) this.giveBack();
    }
  }

  private take(): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.free > 0) {
        this.free -= 1;
        return resolve();
      }
      const giveUp = setTimeout(() => {
        this.waiting.delete(begin);
        reject(new NoTurn());
      }, orphanLimits.turnWaitMs);
      const begin = (): void => {
        clearTimeout(giveUp);
        this.waiting.delete(begin);
        resolve();
      };
      this.waiting.add(begin);
    });
  }

  private giveBack(): void {
    const [next] = this.waiting;
    if (next) next();
    else this.free += 1;
  }
}
