import type { Agent, Condition } from './agent.js';
import { giveWord } from './operators.js';
import type { Random } from './random.js';
import type { World } from './world.js';

/** The incident that a fault is part of. */
export interface Script {
  world: World;
  random: Random;
  /** Twice the hub's grace period, and its eviction delay. */
  spanMs: number;
  someTime(): number;
  someLength(): number;
  /** Plans something that is over `forMs` after it begins. */
  at(afterMs: number, forMs: number, what: string, begin: () => void): void;
}

export function spell(script: Script, agent: Agent, condition: Condition, afterMs: number, forMs: number): void {
  agent.hasTwin ||= condition === 'foreign';
  script.at(afterMs, forMs, `${agent.name} is ${condition}`, () => agent.become(condition, forMs));
}

const someOf = ({ world, random }: Script, share: number): Agent[] => world.agents.filter(() => random.chance(share));

/** They lose the hub in one instant and come back one by one. With `wholly` the hub cannot reach them either. */
function cutOff(script: Script, agents: Agent[], wholly: boolean): void {
  const [afterMs, outageMs] = [script.someTime(), script.someLength()];
  for (const agent of agents) {
    const forMs = outageMs + (script.random.chance(0.1) ? script.spanMs + 60_000 : script.random.scale(100, 30_000));
    script.at(afterMs, forMs, `${agent.name} is cut off`, () =>
      wholly ? agent.partition(forMs) : agent.cutOff.begin(forMs),
    );
  }
  operatorsStepIn(script, afterMs);
}

/** It reaches one cluster every `everyMs`, and is mended on one every `mendedMs`. Says when it has reached all. */
function spread(script: Script, agents: Agent[], condition: Condition, everyMs: number, mendedMs = 3_000): number {
  const afterMs = script.someTime() / 2;
  const reachedMs = afterMs + agents.length * everyMs;
  const repairMs = reachedMs + script.someLength();
  agents.forEach((agent, index) => {
    const fromMs = afterMs + index * everyMs;
    spell(script, agent, condition, fromMs, repairMs + index * mendedMs - fromMs);
  });
  operatorsStepIn(script, reachedMs);
  return reachedMs;
}

/** Two clusters are in one condition until `turnMs` has passed, and then in another for as long as an eviction takes. */
function inTurn(script: Script, first: Condition, turnMs: number, second: Condition): void {
  for (const agent of someOf(script, 0.5).slice(0, 2)) {
    const afterMs = script.someTime() / 2;
    spell(script, agent, first, afterMs, turnMs);
    spell(script, agent, second, afterMs + turnMs, script.spanMs + 90_000);
  }
}

function operatorsStepIn(script: Script, afterMs: number): void {
  const { world, random } = script;
  if (random.chance(0.6)) return;
  const selected = someOf(script, random.pick([0.4, 1]));
  script.at(afterMs + script.someTime(), 0, 'an operator approves', () => {
    for (const { name } of selected)
      if (world.clusters.shown(name).standing?.incident) giveWord(world, name, 'approve');
  });
}

/** What strikes many clusters, or their agents, from one cause. */
export const fleetFaults: Record<string, (script: Script) => void> = {
  'a region is cut off'(script) {
    const { world, random } = script;
    const region = `r${random.between(0, world.setup.regions - 1)}`;
    cutOff(
      script,
      world.agents.filter(({ name }) => world.clusters.settingsOf(name).group === region),
      true,
    );
  },
  'most of the fleet is cut off': (script) => cutOff(script, someOf(script, 0.8), true),
  'a balancer fails': (script) => cutOff(script, someOf(script, 0.45), false),
  // Those for NATS stop the beats, and those for its own API server leave an agent unable to check.
  'credentials expire'(script) {
    const { random } = script;
    const condition = random.pick(['stopped', 'stopped', 'refused'] as const);
    spread(script, someOf(script, 0.7), condition, random.scale(100, 20_000), random.scale(5_000, 30_000));
  },
  'a bad release rolls out'(script) {
    const { random } = script;
    spread(script, someOf(script, 0.7), random.pick(['stopped', 'mistaken', 'lost']), random.scale(1_000, 10_000));
  },
  'clusters die one by one'(script) {
    const { world, random } = script;
    const agents = someOf(script, 0.6).slice(0, 5);
    const reachedMs = spread(
      script,
      agents,
      'dead',
      world.setup.defaults.gracePeriodMs * (0.6 + random.fraction() / 2),
    );
    const pausedMs = reachedMs + script.spanMs / 2;
    if (random.chance(0.4)) script.at(0, pausedMs, 'evictions are paused', () => world.clusters.pause(pausedMs));
  },
  'clusters fail after their agents': (script) =>
    inTurn(script, 'stopped', script.spanMs, script.random.pick(['dead', 'ill', 'full'])),
  'clusters return without their agents': (script) =>
    inTurn(script, 'dead', script.world.setup.defaults.gracePeriodMs + 6_000, 'stopped'),
  'objects are restored'(script) {
    const { world, random } = script;
    const [afterMs, withStanding] = [script.spanMs / 2 + script.someTime(), random.chance(0.5)];
    for (const agent of someOf(script, 0.2)) spell(script, agent, 'dead', 0, afterMs + script.someLength());
    for (const agent of someOf(script, random.pick([0.3, 1])))
      script.at(afterMs + random.scale(1, 3_000), 0, `${agent.name} is restored`, () =>
        // Only the standing says which of two clusters owns a name.
        world.clusters.restore(agent.name, withStanding || agent.hasTwin),
      );
  },
};
