import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { sleep } from '../clients/waiting.js';
import type { State, WaitReason } from '../domain/liveness/standing.js';
import { keys } from '../domain/protocol/names.js';
import type { Platform } from '../platforms/platform.js';
import { cleanEnvironment } from './process.js';
import { rollcallMain } from './rollcall.js';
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
const watchMs = 4_000;

/** Plays the acts, and throws if the API server does not show what each step says it will. */
export async function playStory(
  sandbox: Sandbox,
  platform: Platform,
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
  const survivor = 'us-1';
  const region = clustersIn('ap');
  await until('ready', everyone, isReady);

  narrate(
    `Act 1: ${victim} goes down. Expect Unknown after ${timings.gracePeriod}, and eviction ${timings.evictionDelay} later.`,
  );
  await sandbox.agents.get(victim)?.kill();
  await until('Unknown, and then evicted', [victim], ({ state, past }) => state === 'evicted' && past.has('silent'));
  await sleep(1_000);
  narrate(`${victim} comes back.`);
  await sandbox.agents.get(victim)?.start();
  await until('ready', [victim], isReady);

  // A cluster that the hub probes has no agent to lose.
  const hasAgents = !sandbox.probed;
  if (hasAgents) {
    narrate(`Act 2: only the agent of ${survivor} dies. The hub asks its API server, and should keep the cluster.`);
    await giveWitness(sandbox, platform, survivor);
    await sandbox.agents.get(survivor)?.kill();
    await until('kept', [survivor], waitsFor('StillAnswers'));
    await sleep(watchMs);
    narrate(`${survivor} still answers, and keeps its workloads. Its agent starts again.`);
    await sandbox.agents.get(survivor)?.start();
    await until('ready', [survivor], isReady);
  }

  narrate(
    `Act ${hasAgents ? 3 : 2}: all of region ap goes dark. That may be one cable, so its clusters should wait in an incident.`,
  );
  sandbox.networks.get('ap')?.cut();
  await until('part of an incident', region, waitsFor('Braked'));
  await sleep(watchMs);
  never('evicted', [survivor, ...region]);
  const approve = ['approve', /approve (\S+)$/.exec(fleet.get('ap-1')?.waiting ?? '')?.[1] ?? '', '--yes'];
  narrate(`The region is really gone, so an operator runs: rollcall ${approve.join(' ')}`);
  const env = { ...cleanEnvironment(process.env), ...sandbox.stack.env };
  await promisify(execFile)(process.execPath, [rollcallMain, ...approve], { env });
  await until('evicted', region, ({ state }) => state === 'evicted');

  never(
    'silent',
    everyone.filter((name) => ![victim, survivor, ...region].includes(name)),
  );
  narrate('The end: the dead were evicted, a region only with approval, and no live cluster was.');
}

const waitsFor = (reason: WaitReason) => (shown: Shown) => shown.waiting?.startsWith(reason) ?? false;

/** The sandbox's one API server stands in for this member's. */
async function giveWitness(
  { kube, stack: { kubernetes } }: Sandbox,
  { resource }: Platform,
  name: string,
): Promise<void> {
  const annotations = { [keys.apiServerUrl]: kubernetes.url, [keys.apiServerCa]: kubernetes.authority };
  await kube.patch({ resource, name }, { metadata: { annotations } });
}
