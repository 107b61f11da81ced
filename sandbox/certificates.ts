import { generateKeyPairSync, randomBytes, sign, type KeyObject } from 'node:crypto';

/** Makes X.509 certificates, expired ones included. Node cannot, and a fresh machine may have no openssl. */

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
const hex = (text: string): Buffer => Buffer.from(text, 'hex');
const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts);
const commonName = (name: string): Buffer =>
  sequence(der(0x31, sequence(hex('0603550403'), der(0x0c, Buffer.from(name)))));
const utcTime = (ms: number): Buffer =>
  der(0x17, Buffer.from(new Date(ms).toISOString().replace(/^..|[-:T]|\.\d+/g, '')));
const ecdsaWithSha256 = hex('300a06082a8648ce3d040302');
const isAuthority = hex('300f0603551d130101ff040530030101ff');
const loopbackAddress = hex('87047f000001');
const altName = (host: string): Buffer =>
  sequence(hex('0603551d11'), der(4, sequence(host === '127.0.0.1' ? loopbackAddress : der(0x82, Buffer.from(host)))));

export const dayMs = 86_400_000;
/** Certificates keep whole seconds. */
export const inDays = (days: number): number => Math.floor((Date.now() + days * dayMs) / 1_000) * 1_000;

export interface Identity {
  name: string;
  cert: string;
  key: string;
  privateKey: KeyObject;
}

/** Without an issuer it is a root authority, and with `authority` an intermediate one. */
export function certify(
  name: string,
  issuer?: Identity,
  { endMs = inDays(30), host = '127.0.0.1', authority = !issuer } = {},
): Identity {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signed = sequence(
    hex('a003020102'),
    der(2, hex('01'), randomBytes(8)),
    ecdsaWithSha256,
    commonName(issuer?.name ?? name),
    sequence(utcTime(inDays(-10)), utcTime(endMs)),
    commonName(name),
    publicKey.export({ type: 'spki', format: 'der' }),
    der(0xa3, sequence(authority ? isAuthority : altName(host))),
  );
  const signature = der(3, hex('00'), sign('sha256', signed, issuer?.privateKey ?? privateKey));
  const lines = sequence(signed, ecdsaWithSha256, signature)
    .toString('base64')
    .match(/.{1,64}/g)!;
  const cert = ['-----BEGIN CERTIFICATE-----', ...lines, '-----END CERTIFICATE-----', ''].join('\n');
  return { name, cert, privateKey, key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() };
}
