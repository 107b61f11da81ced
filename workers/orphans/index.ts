import type { Hub, Part } from '../parts.js';

export function orphanParts(_hub: Hub): Part[] {
  return [];
}
