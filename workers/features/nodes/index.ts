import type { Hub, Part } from '../parts.js';
import { NodeConditions } from './conditions.js';

export function nodeAgentParts(hub: Hub): Part[] {
  return hub.reading.defaults.mode === 'observe' ? [] : [new NodeConditions(hub)];
}
