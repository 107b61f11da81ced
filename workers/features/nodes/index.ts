import type { Hub, Part } from '../parts.js';
import { NodeConditions } from './conditions.js';

export function nodeAgentParts(hub: Hub): Part[] {
  const { defaults, platform } = hub.reading;
  return defaults.mode === 'observe' || platform.resource.statusless ? [] : [new NodeConditions(hub)];
}
