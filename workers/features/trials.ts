import { askWitness } from '../../activities/witness.js';
import { describeError, repeat } from '../../clients/waiting.js';
import { nextTrialMs, trialOf, trialWorked } from '../../domain/eviction/trials.js';
import { limits } from '../../domain/protocol/limits.js';
import { prefixes } from '../../domain/protocol/names.js';
import type { Trial } from '../../domain/protocol/wire.js';
import { DeadlineQueue } from '../../domain/relay/deadline-queue.js';
import type { Member } from '../../domain/relay/member.js';
import type { Core, Part } from './parts.js';

/** By then a trial has ended, and its result has been read back. */
const trialTakesMs = 10_000;

/** The active replica tries the witness of each Ready cluster. Results go to the store, so nothing is written to Kubernetes. */
export function witnessTrials(core: Core): Part {
  const { view, store, clock, log } = core;
  const planned = new DeadlineQueue<Member>();
  const due = new Set<Member>();
  const underWay = new Set<Member>();
  const consider = (member: Member): void => void (member.cluster.witness && planned.wake(member));
  for (const member of view.members.values()) consider(member);
  view.on('object', consider);
  view.on('removed', (member) => void [planned.delete(member), due.delete(member)]);

  async function attempt({ cluster }: Member): Promise<void> {
    const answer = await askWitness(core, cluster.name);
    if (!answer) return;
    const { uid, id, says, detail } = answer;
    const failures = trialWorked(answer) ? 0 : (trialOf(cluster, view.trials.get(cluster.name))?.failures ?? 0) + 1;
    if (failures === 1) log.warn({ cluster: cluster.name, why: detail }, "a Ready cluster's witness does not work");
    await store.put(prefixes.trial + cluster.name, JSON.stringify({ uid, id, says, detail, failures } satisfies Trial));
  }

  function startDue(): void {
    const nowMs = view.moment()?.nowMs;
    if (nowMs === undefined || !core.isActive()) return;
    for (const member of planned.takeDue(nowMs)) due.add(member);
    let started = 0;
    for (const member of due) {
      if (started >= limits.trialsPerSecond) return;
      due.delete(member);
      const { cluster, standing } = member;
      if (standing?.verdict !== 'ready') continue;
      const atMs = nextTrialMs(cluster, view.trials.get(cluster.name), nowMs, view.members.size);
      planned.set(member, atMs > nowMs ? atMs : nowMs + trialTakesMs);
      if (atMs > nowMs || underWay.has(member)) continue;
      started += 1;
      underWay.add(member);
      void attempt(member)
        .catch((error: unknown) => log.debug({ cluster: cluster.name, why: describeError(error) }, 'a trial failed'))
        .finally(() => underWay.delete(member));
    }
  }
  return { run: (signal) => repeat('try witnesses', () => 1_000, startDue, log, signal, clock) };
}
