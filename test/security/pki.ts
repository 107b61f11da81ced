import { generateKeyPairSync, randomBytes, sign, type KeyObject } from 'node:crypto';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Makes X.509 certificates, expired ones included. Node cannot, and a fresh machine may have no openssl. */

function der(tag: number, ...parts: Buffer[]) {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 128 ? [length] : length < 256 ? [0x81, length] : [0x82, length >> 8, length & 255];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}
const hex = (text: string) => Buffer.from(text, 'hex');
const sequence = (...parts: Buffer[]) => der(0x30, ...parts);
const commonName = (name: string) => sequence(der(0x31, sequence(hex('0603550403'), der(0x0c, Buffer.from(name)))));
const utcTime = (ms: number) => der(0x17, Buffer.from(new Date(ms).toISOString().replace(/^..|[-:T]|\.\d+/g, '')));
const ecdsaWithSha256 = hex('300a06082a8648ce3d040302');
const isAuthority = hex('300f0603551d130101ff040530030101ff');
const loopbackAddress = hex('87047f000001');
const altName = (host: string) =>
  sequence(hex('0603551d11'), der(4, sequence(host === '127.0.0.1' ? loopbackAddress : der(0x82, Buffer.from(host)))));

export const dayMs = 86_400_000;
/** Certificates keep whole seconds. */
export const inDays = (days: number) => Math.floor((Date.now() + days * dayMs) / 1_000) * 1_000;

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

/** Replaces a file in one step, as the kubelet does, and gives its path. */
export function save(dir: string, name: string, content: string | Uint8Array) {
  const path = join(dir, name);
  writeFileSync(`${path}.new`, content);
  renameSync(`${path}.new`, path);
  return path;
}

/** The body of nats-server's `tls` block. */
export function natsTls(dir: string, server: Identity, clientsOf?: Identity) {
  const file = (kind: string, content: string) => JSON.stringify(save(dir, `${server.name}.${kind}`, content));
  const verify = clientsOf ? `, ca_file: ${file('ca', clientsOf.cert)}, verify: true` : '';
  return `tls: { cert_file: ${file('crt', server.cert)}, key_file: ${file('key', server.key)}, timeout: 10${verify} }`;
}
