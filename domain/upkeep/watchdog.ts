import { isDownVerdict } from '../liveness/standing.js';
import { backoffMs } from '../protocol/backoff.js';
import { DeadlineQueue } from '../relay/deadline-queue.js';
import type { Assessment } from '../relay/member.js';
import { lagOf } from '../relay/news.js';

/** Which workflows are examined when, and which of them are replaced. */

/** What Temporal says of a workflow. A queued task or a failing activity is `running`. */
export type WorkflowCondition =
  | { is: 'running' | 'missing' | 'completed' }
  /** Terminated, cancelled, failed or timed out. */
  | { is: 'closed' }
  /** Its task has failed this often since the last that worked. `error` is absent if each only timed out. */
  | { is: 'failing'; runId: string; failures: number; error?: string }
  /** Not the hub's to mend: somebody has paused it, or another program's workflow has its id. */
  | { is: 'paused' | 'foreign' };

export const causes = ['stuck', 'closed', 'missing'] as const;
export type Cause = (typeof causes)[number];

/** `urgent`: work is waiting for it. `down`: work is coming, and people look for it. `quiet`: nothing depends on it now. */
export type Concern = 'urgent' | 'down' | 'quiet';

/** An examination replaces one workflow at most, so these bound that too. */
export const examinationsPerSecond: Record<Concern, number> = { urgent: 10, down: 2, quiet: 0.5 };

export interface Watched {
  workflowId: string;
  concern: Concern;
  graceMs: number;
  /** Ways of not running that are in order: some workflows are started only when needed, and some end by themselves. */
  mayBe: readonly ('missing' | 'completed' | 'closed')[];
}

const mostFailures = 3;

/**
 * A worker reports only a task's first failure, and lets each retry time out after 10 s. Where the grace period is too
 * short to wait for three, an error that has outlasted half of it is enough.
 */
function causeToReplace(
  condition: WorkflowCondition,
  { graceMs, mayBe }: Watched,
  failingForMs: number,
): Cause | undefined {
  switch (condition.is) {
    case 'missing':
      return mayBe.includes('missing') ? undefined : 'missing';
    case 'closed':
    case 'completed':
      return mayBe.includes(condition.is) ? undefined : 'closed';
    case 'failing': {
      const lasting = condition.error !== undefined && failingForMs >= graceMs / 2;
      return lasting || condition.failures >= mostFailures ? 'stuck' : undefined;
    }
    default:
      return undefined;
  }
}

/** `backlogged`: the relay is working through a long queue that it is in, which explains the delay. */
export function concernFor(assessment: Assessment, backlogged: boolean): Concern {
  const { standing, cluster } = assessment.member;
  const overdue = assessment.overdue && standing?.verdict !== 'silent';
  if (cluster.deleting || standing?.wait === 'RateLimited') return 'urgent';
  if (!backlogged && (overdue || lagOf(assessment))) return 'urgent';
  return standing && isDownVerdict(standing) ? 'down' : 'quiet';
}

/** Whether the object lacks a verdict, or a step toward eviction, that the evidence calls for. */
export const lacksVerdict = (assessment: Assessment): boolean =>
  ['verdict', 'eviction'].includes(lagOf(assessment) ?? '');

/** A lack that lasts this long is more than a queue's doing. */
export const lateAfterMs = (graceMs: number): number => Math.max(graceMs, 30_000);

function periodMs(concern: Concern, graceMs: number): number {
  if (concern === 'quiet') return 60_000;
  return concern === 'urgent'
    ? Math.min(Math.max(graceMs / 8, 1_000), 5_000)
    : Math.min(Math.max(graceMs / 4, 2_000), 15_000);
}

const longestRestMs = 5 * 60_000;

interface Entry {
  watched: Watched;
  /** When its next examination was planned for. */
  dueMs: number;
  failing?: { runId: string; sinceMs: number };
  /** Runs in a row that got stuck. The more there were, the longer the next is left alone. */
  stuckRuns: number;
  restUntilMs: number;
}

interface Lane {
  planned: DeadlineQueue<Entry>;
  due: Set<Entry>;
  fromMs: number;
}

const newLane = (): Lane => ({ planned: new DeadlineQueue(), due: new Set(), fromMs: -Infinity });

/**
 * The watchdog's memory. Each concern has a rate of its own, so a mass outage neither floods Temporal nor starves the
 * rest. `clockMs` is any clock that only runs forward.
 */
export class Rounds {
  /** Workflows that may not be replaced, or whose replacements get stuck too. */
  readonly beyondRepair = new Set<string>();
  private readonly entries = new Map<string, Entry>();
  private readonly lanes = { urgent: newLane(), down: newLane(), quiet: newLane() };

  /** Adds a workflow, or updates what is known of it. A change of concern never puts its examination off. */
  watch(watched: Watched, clockMs: number): void {
    const known = this.entries.get(watched.workflowId);
    const entry = known ?? { watched, dueMs: Infinity, stuckRuns: 0, restUntilMs: -Infinity };
    const moved = known?.watched.concern !== watched.concern;
    entry.watched = watched;
    this.entries.set(watched.workflowId, entry);
    if (moved) this.plan(entry, clockMs, entry.dueMs);
  }

  forget(workflowId: string): void {
    const entry = this.entries.get(workflowId);
    if (entry) this.unplan(entry);
    this.entries.delete(workflowId);
    this.beyondRepair.delete(workflowId);
  }

  /** Those to examine now. */
  take(clockMs: number): Watched[] {
    const taken: Watched[] = [];
    for (const [concern, lane] of Object.entries(this.lanes) as [Concern, Lane][]) {
      for (const entry of lane.planned.takeDue(clockMs)) lane.due.add(entry);
      for (const entry of lane.due) {
        if (clockMs < lane.fromMs) break;
        lane.fromMs = Math.max(lane.fromMs, clockMs - 500) + 1_000 / examinationsPerSecond[concern];
        this.plan(entry, clockMs);
        taken.push(entry.watched);
      }
    }
    return taken;
  }

  /** Takes in what an examination found, and says why the workflow must be replaced, if it must. */
  found(workflowId: string, condition: WorkflowCondition, clockMs: number): Cause | undefined {
    const entry = this.entries.get(workflowId);
    if (!entry) return undefined;
    const runId = condition.is === 'failing' ? condition.runId : undefined;
    if (runId !== entry.failing?.runId) entry.failing = runId === undefined ? undefined : { runId, sinceMs: clockMs };
    const cause = causeToReplace(condition, entry.watched, clockMs - (entry.failing?.sinceMs ?? clockMs));

    if (cause === 'stuck') entry.restUntilMs = clockMs + backoffMs(++entry.stuckRuns, 2_000, longestRestMs);
    else if (condition.is === 'running' && clockMs >= entry.restUntilMs + longestRestMs) entry.stuckRuns = 0;
    const hopeless = condition.is === 'paused' || condition.is === 'foreign' || (entry.failing && entry.stuckRuns > 1);
    this.beyondRepair[hopeless ? 'add' : 'delete'](workflowId);
    this.plan(entry, clockMs);
    return cause;
  }

  private plan(entry: Entry, clockMs: number, latestMs = Infinity): void {
    const concern = entry.failing ? 'urgent' : entry.watched.concern;
    this.unplan(entry);
    entry.dueMs = Math.max(Math.min(clockMs + periodMs(concern, entry.watched.graceMs), latestMs), entry.restUntilMs);
    this.lanes[concern].planned.set(entry, entry.dueMs);
  }

  private unplan(entry: Entry): void {
    for (const { planned, due } of Object.values(this.lanes)) for (const queue of [planned, due]) queue.delete(entry);
  }
}
