import type { Clock } from '../../../clients/clock.js';
import { chooseControls } from '../../../domain/probes/blame.js';
import type { Member } from '../../../domain/relay/member.js';
import type { Target } from './target.js';

/** Finds out whether this replica can get out. Probes that fail at about the same time share one check. */
export class Controls {
  private readonly checks = new Map<boolean, { startedAtMs: number; answered: Promise<boolean> }>();

  constructor(
    private readonly targets: ReadonlyMap<Member, Target>,
    private readonly clock: Clock,
  ) {}

  /** Whether a control answers a check that began at `sinceMs` or later, by this replica's clock. */
  answer(sinceMs: number, byName: boolean, nowMs: number): Promise<boolean> {
    const last = this.checks.get(byName);
    if (last && last.startedAtMs >= sinceMs) return last.answered;
    // The first choice may have died together with the cluster that is in question.
    const answered = this.ask(byName, nowMs).then((first) => first || this.ask(byName, nowMs));
    this.checks.set(byName, { startedAtMs: this.clock.monotonicMs(), answered });
    return answered;
  }

  /** The hub's own cluster answers even when there is no way out of it. */
  *peers(): Iterable<Member> {
    for (const member of this.targets.keys()) if (member.cluster.agentless === 'member') yield member;
  }

  private ask(byName: boolean, nowMs: number): Promise<boolean> {
    const peers = [...this.peers()].filter((member) => !this.targets.get(member)?.failing);
    const asked = chooseControls(peers, byName, nowMs, () => this.clock.random()).map(async (member) => {
      if (!(await this.targets.get(member)?.answersAfresh())) throw new Error('no answer');
    });
    return Promise.any(asked).then(
      () => true,
      () => false,
    );
  }
}
