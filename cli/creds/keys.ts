import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nkeys, readSeed } from '../../clients/nats-credentials.js';

/** The public key of the seed in `<dir>/<name>.nk`, which is made if it is missing and never replaced. */
export function ensureKey(dir: string, name: string): string {
  const path = join(dir, `${name}.nk`);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  if (!existsSync(path)) writeFileSync(path, nkeys.createUser().getSeed(), { mode: 0o600, flag: 'wx' });
  return nkeys.fromSeed(readSeed('the key file', path)).getPublicKey();
}
