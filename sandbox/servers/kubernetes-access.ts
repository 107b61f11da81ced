import { createHash, generateKeyPairSync, randomBytes } from 'node:crypto';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';

const ADMINS = ['admin', 'hub', 'controller-manager'];
const USERS_WITHOUT_RIGHTS = ['agent', ...Array.from({ length: 9 }, (_, index) => `user-${index + 1}`)];
const OWNER_ONLY = { mode: 0o600 };

/** The keys, tokens and kubeconfigs of one API server, kept in its folder. */
export class KubernetesAccess {
  readonly tokenFile: string;
  readonly serviceAccountKeyFile: string;
  readonly certDir: string;
  /** The API server writes these two when it first starts. The certificate's file also holds its authority. */
  readonly certFile: string;
  readonly keyFile: string;
  readonly #dir: string;
  readonly #tokens = new Map(
    [...ADMINS, ...USERS_WITHOUT_RIGHTS].map((user) => [user, randomBytes(24).toString('hex')]),
  );

  constructor(dir: string) {
    this.#dir = dir;
    this.tokenFile = join(dir, 'tokens.csv');
    this.serviceAccountKeyFile = join(dir, 'service-account.key');
    this.certDir = join(dir, 'certs');
    this.certFile = join(this.certDir, 'apiserver.crt');
    this.keyFile = join(this.certDir, 'apiserver.key');

    const rows = [...this.#tokens].map(
      ([user, token]) => `${token},${user},${user}${ADMINS.includes(user) ? ',system:masters' : ''}\n`,
    );
    writeFileSync(this.tokenFile, rows.join(''), OWNER_ONLY);
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.serviceAccountKeyFile, privateKey.export({ type: 'sec1', format: 'pem' }), OWNER_ONLY);
  }

  tokenOf(user: string): string {
    const token = this.#tokens.get(user);
    if (token !== undefined) return token;
    throw new RangeError(`There is no user "${user}". The users are ${[...this.#tokens.keys()].join(', ')}.`);
  }

  authority(): Buffer {
    return readFileSync(this.certFile);
  }

  /** Writes a kubeconfig and gives its path. */
  kubeconfig(user: string, server: string, fileName?: string): string {
    const cluster = { server, 'certificate-authority-data': this.authority().toString('base64') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'sandbox', cluster }],
      users: [{ name: user, user: { token: this.tokenOf(user) } }],
      contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user } }],
      'current-context': 'sandbox',
    };
    const serverId = createHash('sha256').update(server).digest('hex').slice(0, 8);
    const path = join(this.#dir, fileName ?? `kubeconfig-${user}-${serverId}`);
    // Renamed into place, because a running process may be reading the earlier copy.
    writeFileSync(`${path}.new`, stringify(config, { lineWidth: 0 }), OWNER_ONLY);
    renameSync(`${path}.new`, path);
    return path;
  }
}
