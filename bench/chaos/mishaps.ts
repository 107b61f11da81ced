import pMap from 'p-map';
import type { Kube } from '../../clients/kubernetes/client.js';
import { sleep } from '../../clients/waiting.js';
import type { ChaosMember, Trouble } from './member.js';
import { restore } from './objects.js';
import type { Rig } from './rig.js';
import type { Mishap } from './schedule.js';
import { lasts, type Period } from './truth.js';

export interface Scene {
  rig: Rig;
  kube: Kube;
  /** The last is the canary, which no mishap hits. */
  members: ChaosMember[];
}

/** Well above the shares that open an incident: 0.25 of the fleet at once, and 0.55 of a region. */
const commonShare = { fleet: 0.3, region: 0.6 };
/** Between one cluster and the next, in a rollout or a repair. */
const stepMs = 800;

/** Resolves when the mishap is over. False if no cluster was left for it to hit. */
export async function befall({ rig, kube, members: all }: Scene, { kind, pick, forMs }: Mishap): Promise<boolean> {
  const members = all.slice(0, -1);
  const at = pick % members.length;
  const inTurn = [...members.slice(at), ...members.slice(0, at)];
  const well = inTurn.filter(({ isWell }) => isWell);
  const one = well.slice(0, 1);
  const replicated = well.filter(({ traits }) => traits.replicas > 1).slice(0, 1);
  const many = well.slice(0, Math.ceil(0.4 * members.length));
  const plus = (ms: number): number | undefined => forMs && forMs + ms;

  async function hit(
    victims: ChaosMember[],
    harm: (member: ChaosMember, index: number) => Promise<unknown>,
  ): Promise<boolean> {
    await Promise.all(victims.map(harm));
    return victims.length > 0;
  }
  const suffer = (victims: ChaosMember[], ...troubles: Trouble[]): Promise<boolean> =>
    hit(victims, (member) => Promise.all(troubles.map((trouble) => member.suffer(trouble, forMs))));

  /** If enough of them are well until now, none of those may be evicted unasked before the first returns. */
  function noteCommonCause(victims: ChaosMember[], fewest: number): void {
    const fresh = victims.filter(({ isWell }) => isWell);
    const period: Period = { fromMs: Date.now(), untilMs: plus(Date.now()) };
    if (fresh.length >= Math.max(3, fewest)) for (const { truth } of fresh) truth.commonCauses.push(period);
  }
  async function restoreAll(victims: ChaosMember[]): Promise<boolean> {
    for (const spell of victims.flatMap(({ truth }) => truth.spells.filter(lasts))) spell.restored = true;
    await pMap(victims, ({ traits }, index) => restore(kube, traits.name, (pick + index) % 2 === 0), {
      concurrency: 4,
    });
    return victims.length > 0;
  }

  switch (kind) {
    case 'cluster dies':
      return suffer(one, 'serverDead', 'agentsDead');
    case 'API server falls ill':
      return suffer(one, 'serverIll');
    case 'agents die':
      return suffer(one, 'agentsDead');
    case 'token expires':
      return suffer(one, 'tokenRefused');
    case 'one replica dies':
      return suffer(replicated, 'replicaDead');
    case 'one replica loses its API server':
      return suffer(replicated, 'replicaCutOff');
    case 'agents die, then their cluster':
      return hit(one, (member) =>
        Promise.all([
          member.suffer('agentsDead', plus(30_000)),
          sleep(30_000).then(() => member.suffer('serverDead', forMs)),
        ]),
      );
    case 'cluster dies, and returns before its agents':
      return hit(one, (member) =>
        Promise.all([member.suffer('agentsDead', plus(30_000)), member.suffer('serverDead', 20_000)]),
      );
    case 'objects in trouble are restored':
      return restoreAll(inTurn.filter(({ isWell }) => !isWell).slice(0, 3));
    case 'all objects are restored':
      return restoreAll(inTurn);

    case 'balancer fails': {
      const { proxies = [] } = rig.balancers[pick % 2] ?? {};
      const behind = members.filter(({ traits }) => traits.balancer === pick % 2);
      noteCommonCause(behind, commonShare.fleet * all.length);
      for (const proxy of proxies) proxy.cut();
      await suffer(behind, 'linkDown');
      for (const proxy of proxies) proxy.heal();
      return true;
    }
    case 'region dies': {
      const region = members.filter(({ traits }) => traits.region === inTurn[0]?.traits.region);
      noteCommonCause(region, commonShare.region * region.length);
      return suffer(region, 'serverDead', 'agentsDead');
    }
    case 'bad release rolls out':
      return hit(many, (member, index) => sleep(index * stepMs).then(() => member.suffer('badRelease', forMs)));
    case 'tokens expire, and are renewed one by one':
      return hit(many, (member, index) => member.suffer('tokenRefused', plus(index * stepMs)));
    case 'agents stop, and return one by one':
      noteCommonCause(many, commonShare.fleet * all.length);
      return hit(many, (member, index) => member.suffer('agentsDead', plus(index * stepMs)));
  }
}
