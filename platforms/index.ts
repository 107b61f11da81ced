import { argocd } from './argocd/platform.js';
import { gardener } from './gardener/platform.js';
import { karmada } from './karmada/platform.js';
import { native } from './native/platform.js';
import { ocm } from './ocm/platform.js';
import type { Platform, PlatformName, PlatformOptions } from './platform.js';

export function platformNamed(name: PlatformName, options: PlatformOptions): Platform {
  return name === 'native' ? native : { ocm, karmada, gardener, argocd }[name](options);
}
