import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Identity } from '../../sandbox/certificates.js';

export * from '../../sandbox/certificates.js';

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
