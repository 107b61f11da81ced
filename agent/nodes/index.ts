import type { Agent, AgentPart } from '../agent.js';
import { NodeReporter } from './reporter.js';

export function nodeAgentParts(agent: Agent): AgentPart[] {
  return [new NodeReporter(agent)];
}
