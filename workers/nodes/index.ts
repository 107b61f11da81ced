import type { Hub, Part } from '../parts.js';

export function nodeAgentParts(_hub: Hub): Part[] {
  return [];
}
