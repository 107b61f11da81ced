import { native } from './native/platform.js';
import type { Platform, PlatformName, PlatformOptions } from './platform.js';

export function platformNamed(name: PlatformName, _options: PlatformOptions): Platform {
  return { native }[name];
}
