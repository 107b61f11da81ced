import { type NatsSettings, readUserJwt } from './nats-credentials.js';
import { readCertificates } from './secrets.js';
import { readApiKey, type TemporalSettings } from './temporal-credentials.js';

export interface Expiry {
  /** One of a few fixed phrases, fit for a label or a sentence. */
  what: string;
  expiresAtMs: number;
}

function jwtEndMs(token: string | undefined): number {
  const claims = Buffer.from(token?.split('.')[1] ?? '', 'base64url').toString();
  const { exp } = JSON.parse(claims) as { exp?: unknown };
  return typeof exp === 'number' && exp > 0 ? exp * 1_000 : NaN;
}

const certificateEndsMs = (path: string): number[] =>
  readCertificates('a certificate', path).map(({ validTo }) => Date.parse(validTo));

/** A chain is as good as its first link to expire. */
const chainEndMs = (path: string): number => Math.min(...certificateEndsMs(path));
/** A bundle of authorities holds the old beside the new while they are rotated. */
const bundleEndMs = (path: string): number => Math.max(...certificateEndsMs(path));

/**
 * When each credential expires, as the files are now. One that never expires or cannot be read is left out: opening
 * the connection is what reports a bad file.
 */
export function credentialExpiries(settings: Partial<NatsSettings & TemporalSettings>): Promise<Expiry[]> {
  const credentials: [what: string, source: string | undefined, endMs: (source: string) => number][] = [
    ['NATS user JWT', settings.natsCreds, (path) => jwtEndMs(readUserJwt(path))],
    ['NATS client certificate', settings.natsCert, chainEndMs],
    ['NATS certificate authority', settings.natsCa, bundleEndMs],
    ['Temporal client certificate', settings.temporalCert, chainEndMs],
    ['Temporal certificate authority', settings.temporalCa, bundleEndMs],
    ['Temporal API key', settings.temporalApiKeyFile ?? settings.temporalApiKey, () => jwtEndMs(readApiKey(settings))],
  ];
  const expiries = credentials.flatMap(([what, source, endMs]) => {
    try {
      const expiresAtMs = source === undefined ? NaN : endMs(source);
      return Number.isNaN(new Date(expiresAtMs).getTime()) ? [] : [{ what, expiresAtMs }];
    } catch {
      return [];
    }
  });
  return Promise.resolve(expiries);
}
