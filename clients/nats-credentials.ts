import { type Auth, type Authenticator, jwtAuthenticator, nkeyAuthenticator, nkeys as untypedNkeys } from 'nats';
import { parseNatsUrl } from './nats-url.js';
import { findSecret } from './secrets.js';
import { Misconfigured } from './waiting.js';

export interface NatsSettings {
  /** One URL, or several with commas between. It may carry `user:password@` or `token@`. */
  natsUrl: string;
  /** The path of a credentials file: a user's JWT and seed. */
  natsCreds?: string;
  /** The path of a file with a user's NKey seed. */
  natsNkey?: string;
  /** The path of the authorities to trust, in place of the system's. */
  natsCa?: string;
  /** The paths of a client certificate and its key. */
  natsCert?: string;
  natsKey?: string;
  /** Whether TLS begins before the server's greeting. By default it does if no greeting comes. */
  natsTlsFirst?: boolean;
}

export interface KeyPair {
  getPublicKey(): string;
  getSeed(): Uint8Array;
}

export const nkeys = untypedNkeys as { createUser(): KeyPair; fromSeed(seed: Uint8Array): KeyPair };

export const readUserJwt = (path: string): string =>
  findSecret('natsCreds', path, "a user's JWT", /\beyJ[\w-]*\.[\w-]+\.[\w-]+/);

export function readSeed(setting: string, path: string): Uint8Array {
  const seed = Buffer.from(findSecret(setting, path, "a user's seed, which starts with SU", /\bSU[A-Z2-7]{56}\b/));
  try {
    nkeys.fromSeed(seed);
    return seed;
  } catch {
    throw new Misconfigured(`The seed in ${setting} (${path}) is damaged: its checksum is wrong`);
  }
}

export function readAuthenticator({ natsUrl, natsCreds, natsNkey }: NatsSettings): Authenticator {
  if (natsCreds && natsNkey) throw new Misconfigured('natsCreds and natsNkey are both set. Set one of them.');
  if (natsCreds) return jwtAuthenticator(readUserJwt(natsCreds), readSeed('natsCreds', natsCreds));
  if (natsNkey) return nkeyAuthenticator(readSeed('natsNkey', natsNkey));
  const [user, pass] = parseNatsUrl(natsUrl).find(({ userInfo }) => userInfo)?.userInfo ?? [];
  return (): Auth => (user === undefined ? undefined : pass === undefined ? { auth_token: user } : { user, pass });
}
