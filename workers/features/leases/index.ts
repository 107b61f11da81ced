import type { Hub, Part } from '../parts.js';
import { Bridge } from './bridge.js';
import { Mirror } from './mirror.js';

export function leaseParts(hub: Hub): Part[] {
  const { platform, defaults } = hub.reading;
  if (!platform.lease) return [];
  const bridge = new Bridge(hub, platform.lease);
  const mirrors = hub.settings.mirrorLeases && defaults.mode !== 'observe';
  if (hub.settings.mirrorLeases && !mirrors) hub.log.warn('no Lease is mirrored, because the mode is observe');
  return mirrors ? [bridge, new Mirror(hub, platform.lease, bridge)] : [bridge];
}
