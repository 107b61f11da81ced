import type { Core, Part } from '../parts.js';
import { Bridge } from './bridge.js';
import { GuardKeeper } from './guard.js';
import { Mirror } from './mirror.js';

export function leaseParts(core: Core): Part[] {
  const { platform, defaults } = core.reading;
  if (!platform.lease) return [];
  const bridge = new Bridge(core, platform.lease);
  const mirrors = core.settings.mirrorLeases && defaults.mode !== 'observe';
  if (core.settings.mirrorLeases && !mirrors) core.log.warn('no Lease is mirrored, because the mode is observe');
  const { guard, guardDuration } = core.settings;
  return [
    bridge,
    ...(mirrors ? [new Mirror(core, platform.lease, bridge)] : []),
    ...(guard && guardDuration ? [new GuardKeeper(core, bridge, guardDuration)] : []),
  ];
}
