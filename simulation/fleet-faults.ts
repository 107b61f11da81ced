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
  script.at(afterMs, forMs, `${agent.name} is ${condition}`, () => agent.become(condition, forMs));
}

const someOf = ({ world, random }: Script, share: number): Agent[] => world.agents.filter(() => random.chance(share));

/** They lose the hub in one instant and come back one by one. With `wholly` the hub cannot reach them either. */
function cutOff(script: Script, agents: Agent[], wholly: boolean): void {
  const [afterMs, outageMs] = [script.someTime(), script.someLength()];
  for (const agent of agents) {
    const forMs = outageMs + script.random.scale(100, script.random.chance(0.15) ? 2 * script.spanMs : 30_000);
    script.at(afterMs, forMs, `${agent.name} is cut off`, () =>
      wholly ? agent.partition(forMs) : agent.cutOff.begin(forMs),
    );
  }
  operatorsStepIn(script, afterMs);
}

/** It reaches one cluster every `everyMs`, and is mended everywhere at about the same time. */
function spread(script: Script, agents: Agent[], condition: Condition, everyMs: number): void {
  const afterMs = script.someTime() / 2;
  const endMs = afterMs + agents.length * everyMs + script.someLength();
  agents.forEach((agent, index) => {
    const fromMs = afterMs + index * everyMs;
    spell(script, agent, condition, fromMs, endMs - fromMs + script.random.scale(100, 30_000));
  });
  operatorsStepIn(script, afterMs + agents.length * everyMs);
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
  'credentials expire': (script) =>
    spread(script, someOf(script, 0.8), script.random.pick(['stopped', 'refused']), script.random.scale(10, 5_000)),
  'a bad release rolls out'(script) {
    const { random } = script;
    spread(script, someOf(script, 0.7), random.pick(['stopped', 'mistaken', 'lost']), random.scale(1_000, 10_000));
  },
  'clusters die one by one'(script) {
    const { world, random } = script;
    const agents = someOf(script, 0.6).slice(0, 5);
    spread(script, agents, 'dead', world.setup.defaults.gracePeriodMs * (0.6 + random.fraction() / 2));
  },
  'objects are restored'(script) {
    const { world, random } = script;
    const [afterMs, withStanding] = [script.spanMs / 2 + script.someTime(), random.chance(0.5)];
    for (const agent of someOf(script, 0.2)) spell(script, agent, 'dead', 0, afterMs + script.someLength());
    for (const { name } of someOf(script, random.pick([0.3, 1])))
      script.at(afterMs + random.scale(1, 3_000), 0, `${name} is restored`, () =>
        world.clusters.restore(name, withStanding),
      );
  },
};
