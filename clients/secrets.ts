import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Misconfigured } from './waiting.js';

/** Reads keys and certificates from files. No error from here quotes what a file holds. */

export interface TlsFiles {
  ca?: string;
  cert?: string;
  key?: string;
}

/** The same, as PEM text. */
export type TlsMaterial = TlsFiles;

/** A file's text, the same whichever editor saved it. */
function readSecret(setting: string, path: string): string {
  try {
    return legacyHookDecode(readFileSync(path)).replaceAll('\r', '').trim();
  } catch (cause) {
    throw new Misconfigured(`Cannot read ${setting}`, { cause });
  }
}

/** The part of a file that matches `pattern`. */
export function findSecret(setting: string, path: string, what: string, pattern: RegExp): string {
  const found = pattern.exec(readSecret(setting, path))?.[0];
  if (found === undefined) throw new Misconfigured(`${setting} (${path}) must hold ${what}, and does not`);
  return found;
}

export function readCertificates(setting: string, path: string): X509Certificate[] {
  const blocks = readSecret(setting, path).match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g);
  try {
    return (blocks ?? ['']).map((block) => new X509Certificate(block));
  } catch {
    throw new Misconfigured(`${setting} (${path}) must hold certificates in PEM form, and does not`);
  }
}

/** Checks the files here, since a handshake that fails on them says little. */
export function readTls(server: 'nats' | 'temporal', { ca, cert, key }: TlsFiles): TlsMaterial {
  if ((cert === undefined) !== (key === undefined))
    throw new Misconfigured(`${server}Cert and ${server}Key go together. Set both, or neither.`);
  const pem = (setting: string, path: string): string => readCertificates(setting, path).join('');
  const material = {
    ca: ca && pem(`${server}Ca`, ca),
    cert: cert && pem(`${server}Cert`, cert),
    key: key && `${readSecret(`${server}Key`, key)}\n`,
  };
  if (material.key === undefined) return material;
  try {
    createSecureContext(material);
    return material;
  } catch (cause) {
    throw new Misconfigured(`${server}Key (${key}) must be the unencrypted PEM key of ${server}Cert (${cert})`, {
      cause,
    });
  }
}

/**
 * Reads now, and again at each call. A file may be missing or half written while it is rotated, so a later failure
 * gives the last good value.
 */
export function rereading<T>(read: () => T, onFailure: (error: unknown) => void): () => T {
  let last = read();
  let failing = false;
  return () => {
    try {
      last = read();
      failing = false;
    } catch (error) {
      if (!failing) onFailure(error);
      failing = true;
    }
    return last;
  };
}
