import type { Agent, AgentPart } from '../agent.js';

export function orphanParts(_agent: Agent, _work: { agentId: string; hubServer: string }): AgentPart[] {
  return [];
}
