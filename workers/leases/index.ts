import type { Hub, Part } from '../parts.js';

export function leaseParts(_hub: Hub): Part[] {
  return [];
}
