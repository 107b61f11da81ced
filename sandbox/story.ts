import { sleep } from '../clients/waiting.js';
import type { State } from '../domain/liveness/standing.js';
import { clustersIn, regions, type Sandbox, timings } from './sandbox.js';

/** A cluster as the API server shows it. */
export interface Shown {
  state: State;
  /** The platform's readiness condition. */
  status?: string;
  reason?: string;
  /** Why its eviction is waiting. */
  waiting?: string;
  /** Every state that it has been in. */
  past: Set<State>;
}

export class StoryFailed extends Error {
  override name = 'StoryFailed';
}

const stepLimitMs = 90_000;
const brakeWatchMs = 4_000;

/** Plays both acts, and throws if the API server does not show what each step says it will. */
export async function playStory(
  sandbox: Sandbox,
  fleet: Map<string, Shown>,
  narrate: (line: string) => void,
): Promise<void> {
  async function until(what: string, names: string[], holds: (shown: Shown) => boolean): Promise<void> {
    const behind = (): string[] => names.filter((name) => !fleet.has(name) || !holds(fleet.get(name) as Shown));
    for (const endMs = performance.now() + stepLimitMs; behind().length > 0; await sleep(100)) {
      if (performance.now() > endMs)
        throw new StoryFailed(`${behind().join(', ')} did not become ${what} in ${stepLimitMs / 1000}s`);
    }
  }
  function never(state: State, names: string[]): void {
    const wronged = names.filter((name) => fleet.get(name)?.past.has(state));
    if (wronged.length > 0) throw new StoryFailed(`${wronged.join(', ')} should never have been ${state}`);
  }
  const isReady = ({ state }: Shown): boolean => state === 'ready';
  const everyone = regions.flatMap(clustersIn);
  const victim = 'eu-2';
  const region = clustersIn('ap');
  await until('ready', everyone, isReady);

  narrate(
    `Act 1: the agent of ${victim} is killed. Expect Unknown after ${timings.gracePeriod}, and eviction ${timings.evictionDelay} later.`,
  );
  await sandbox.agents.get(victim)?.kill();
  await until('Unknown, and then evicted', [victim], ({ state, past }) => state === 'evicted' && past.has('silent'));
  await sleep(1_000);
  narrate(`The agent of ${victim} starts again.`);
  await sandbox.agents.get(victim)?.start();
  await until('ready', [victim], isReady);

  narrate('Act 2: region ap loses its network. Its clusters are alive, so the brake should keep them from eviction.');
  sandbox.networks.get('ap')?.cut();
  await until('braked', region, ({ waiting }) => waiting?.startsWith('Braked') ?? false);
  await sleep(brakeWatchMs);
  narrate('The brake holds. The network comes back.');
  sandbox.networks.get('ap')?.heal();
  await until('ready', everyone, isReady);

  never('evicted', region);
  never(
    'silent',
    everyone.filter((name) => name !== victim && !region.includes(name)),
  );
  narrate('The end: one dead cluster was evicted, and no live one was.');
}
