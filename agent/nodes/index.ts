import type { Agent, AgentPart } from '../agent.js';

export function nodeAgentParts(_agent: Agent): AgentPart[] {
  return [];
}
