import { describeError, sleep } from '../../clients/waiting.js';
import { clusterResource as resource } from '../../platforms/native/crd.js';
import { type ClusterObject, versionOf } from './audit.js';
import { type Ending, endingOf } from './checker.js';
import type { ChaosMember } from './member.js';
import type { Scene } from './mishaps.js';

/** For each step. A hub that is well needs G and E for the longest. */
const patienceMs = 90_000;

export function canaryOf({ members }: Scene): ChaosMember {
  const canary = members.at(-1);
  if (!canary) throw new Error('the fleet has no canary');
  return canary;
}

/** What `lack` still says when the time is up. */
async function waitOut(lack: () => Promise<string | undefined>): Promise<string | undefined> {
  for (const endMs = Date.now() + patienceMs; ; await sleep(500)) {
    const found = await lack().catch(describeError);
    if (found === undefined || Date.now() >= endMs) return found;
  }
}

/**
 * Puts the whole hub to work: the canary dies, must be evicted or braked, and must come back, and both replicas must be
 * ready. No replica is harmed meanwhile, so a restart cannot be the cure. It gives what went wrong, if anything did.
 */
export async function checkHealing(scene: Scene): Promise<string | undefined> {
  const canary = canaryOf(scene);
  const { name } = canary.traits;
  const canaryEnds = (...wanted: Ending[]): Promise<string | undefined> =>
    waitOut(async () => {
      const version = versionOf((await scene.kube.get({ resource, name })) as ClusterObject, 0);
      const ending = endingOf({ name, truth: canary.truth, versions: [version] });
      if (ending && wanted.includes(ending)) return undefined;
      return `the canary is ${version.status} (${version.reason}, waiting for ${version.waits}) and not ${wanted.join(' or ')}`;
    });
  async function unready(): Promise<string | undefined> {
    for (const url of scene.rig.hubUrls) {
      const answer = await fetch(`${url}/readyz`, { signal: AbortSignal.timeout(5_000) });
      if (!answer.ok) return `a replica is not ready: ${await answer.text()}`;
    }
    return undefined;
  }

  const mends = [canary.harm('serverDead'), canary.harm('agentsDead')];
  const missed = await canaryEnds('evicted', 'Braked');
  for (const mend of mends) mend();
  return missed ?? (await canaryEnds('ready')) ?? waitOut(unready);
}
