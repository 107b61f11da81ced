import type { Client } from '@temporalio/client';
import type { Logger } from '../../clients/log.js';
import { findReleased, type Released, releasedRunsQuery } from '../../clients/released.js';
import { unlessNotFound, within } from '../../clients/temporal.js';
import { repeat, sleep } from '../../clients/waiting.js';
import { limits } from '../../domain/protocol/limits.js';
import { releasedTaskQueue, taskQueue } from '../../domain/protocol/names.js';

const checkEveryMs = { duringUpgrade: 5_000, otherwise: 60_000 };
/** A Temporal server that has just started knows of no worker, until each has found it again. */
const noWorkerForMs = 15_000;
const crossingsInARound = 50;
/** Each request adds to the history of a run that is stuck. */
const askAgainAfterMs = 5 * 60_000;

/** Serves the runs of format 1 while there are any, and moves them to this format once no worker of theirs is left. */
export class CrossOver {
  private found = (): void => undefined;
  /** Resolves once there may be a run of format 1 to serve. */
  readonly needed = new Promise<void>((resolve) => (this.found = resolve));
  /** Undefined while it is not known. */
  private released?: Released;
  private sawWorker = false;
  private noWorkerSinceMs?: number;
  /** Of the list of runs. Going through it page by page, a run that is stuck holds up none behind it. */
  private nextPage?: Uint8Array;
  private readonly askedAtMs = new Map<string, number>();

  constructor(
    private readonly temporal: Client,
    private readonly log: Logger,
  ) {}

  /** While a released replica runs, new workflows start where it can serve them, so that going back loses nothing. */
  taskQueue(): string {
    return this.sawWorker ? releasedTaskQueue : taskQueue;
  }

  /** Whether there may be a run of format 1. */
  isUnderWay(): boolean {
    return !this.released || this.sawWorker || this.released.runs > 0;
  }

  async check(): Promise<void> {
    try {
      this.released = await findReleased(this.temporal);
    } catch (error) {
      this.noWorkerSinceMs = undefined;
      throw error;
    }
    this.sawWorker ||= this.released.workers.length > 0;
    this.noWorkerSinceMs = this.released.workers.length > 0 ? undefined : (this.noWorkerSinceMs ?? performance.now());
    if (this.workersHaveGone()) this.sawWorker = false;
  }

  private workersHaveGone(): boolean {
    return performance.now() - (this.noWorkerSinceMs ?? Infinity) >= noWorkerForMs;
  }

  run(isActive: () => boolean, signal: AbortSignal): Promise<void> {
    const mayCross = (): boolean => isActive() && this.workersHaveGone() && !signal.aborted;
    const round = async (): Promise<void> => {
      // In doubt they are served: a run that nobody serves judges nothing.
      await this.check().finally(() => this.isUnderWay() && this.found());
      if (this.isUnderWay() && mayCross()) await this.cross(mayCross);
      else this.nextPage = undefined;
    };
    const pauseMs = (): number =>
      this.nextPage && mayCross() ? 0 : checkEveryMs[this.isUnderWay() ? 'duringUpgrade' : 'otherwise'];
    return repeat("serve the released workflows' runs", pauseMs, round, this.log, signal);
  }

  /** Asks some runs to cross over, slowly enough that verdicts do not wait. */
  private async cross(mayCross: () => boolean): Promise<void> {
    const { temporal, askedAtMs } = this;
    const request = { namespace: temporal.options.namespace, query: releasedRunsQuery, pageSize: crossingsInARound };
    const page = await within(temporal, 10_000, () =>
      temporal.workflowService.listWorkflowExecutions({ ...request, nextPageToken: this.nextPage }),
    ).finally(() => (this.nextPage = undefined));
    if (page.nextPageToken.length > 0) this.nextPage = page.nextPageToken;
    for (const [runId, atMs] of askedAtMs) if (performance.now() - atMs >= askAgainAfterMs) askedAtMs.delete(runId);
    const runs = page.executions
      .map(({ execution }) => ({ workflowId: execution?.workflowId ?? '', runId: execution?.runId ?? '' }))
      .filter(({ runId }) => !askedAtMs.has(runId));
    for (const { workflowId, runId } of runs) {
      if (!mayCross()) return;
      const handle = temporal.workflow.getHandle(workflowId, runId);
      await within(temporal, 5_000, () => handle.signal('crossOver')).catch(unlessNotFound);
      askedAtMs.set(runId, performance.now());
      await sleep(1_000 / limits.crossingsPerSecond);
    }
    if (runs.length > 0) this.log.info({ runs: runs.length }, 'asked runs of the released workflows to cross over');
  }
}
