import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { BadKubeconfig } from './errors.js';
import { rereadTarget, type Target, type UserEntry } from './kubeconfig.js';
import { loadAuthProvider, type Login, runPlugin } from './plugin.js';

/** How long the kubeconfig and its files are not read again. A refusal cuts it short. */
const credentialsMaxAgeMs = 60_000;

export interface Credentials {
  headers: OutgoingHttpHeaders;
  tls: Pick<RequestOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized' | 'allowPartialTrustChain'>;
  expiresAtMs: number;
}

/** Keeps a target's credentials current as tokens and certificates rotate. Concurrent requests share one load. */
export class CredentialSource {
  #current?: Credentials;
  #readAtMs = 0;
  #loading?: Promise<Credentials>;
  #login?: Login;
  #authProvider?: () => Promise<Login>;
  readonly #closing = new AbortController();

  constructor(private target: Target) {}

  /** Credentials that still hold are used while they are renewed, so that a slow plugin delays no call. */
  current(): Promise<Credentials> {
    if (this.#current && this.#current.expiresAtMs <= Date.now()) this.#current = undefined;
    if (!this.#current) return this.#reload();
    if (performance.now() - this.#readAtMs >= credentialsMaxAgeMs) this.#reload().catch(() => undefined);
    return Promise.resolve(this.#current);
  }

  /** Whether calls are waiting for a file or a plugin. */
  get loading(): boolean {
    return this.#loading !== undefined && !this.#current;
  }

  /** Forgets credentials that did not work, unless they have been replaced already. */
  reject(refused: Credentials, { keepLogin = false } = {}): void {
    if (this.#current !== refused) return;
    this.#current = undefined;
    if (!keepLogin) this.#login = undefined;
  }

  /** Ends a plugin that is still running. */
  close(): void {
    this.#closing.abort();
  }

  #reload(): Promise<Credentials> {
    this.#readAtMs = performance.now();
    return (this.#loading ??= this.#load()
      .then((loaded) => (this.#current = loaded))
      .finally(() => (this.#loading = undefined)));
  }

  async #load(): Promise<Credentials> {
    const before = this.target.user;
    const { server, cluster, user } = (this.target = rereadTarget(this.target));
    if (!isDeepStrictEqual(user, before)) this.#login = this.#authProvider = undefined;
    // As in kubectl, credentials never travel in the clear.
    if (server.protocol === 'http:') return { headers: {}, tls: {}, expiresAtMs: Infinity };

    const ca = await readPem(cluster['certificate-authority-data'], cluster['certificate-authority']);
    const given = {
      authorization: await staticAuthorization(user),
      cert: await readPem(user['client-certificate-data'], user['client-certificate']),
      key: await readPem(user['client-key-data'], user['client-key']),
    };
    const login = given.authorization ? undefined : await this.#logIn(ca);
    const authorization = given.authorization ?? login?.authorization;
    if (authorization !== undefined && !/^[ -~]+$/.test(authorization)) {
      throw new BadKubeconfig('The Kubernetes token has a line break or another character that HTTP does not allow');
    }
    const { cert, key } = login?.cert ? login : given;
    checkKeyPair({ cert, key });
    return {
      headers: { ...(authorization && { Authorization: authorization }), ...impersonation(user) },
      tls: {
        ca,
        cert,
        key,
        // As in kubectl, an intermediate in the CA file is trusted without its root.
        allowPartialTrustChain: true,
        ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
        ...(cluster['insecure-skip-tls-verify'] && { rejectUnauthorized: false }),
      },
      expiresAtMs: login?.expiresAtMs ?? Infinity,
    };
  }

  /** A plugin runs again when its answer is refused, or might not last until the load after this one. */
  async #logIn(ca: string | undefined): Promise<Login | undefined> {
    const { cluster, user } = this.target;
    if (user['auth-provider']) return (this.#authProvider ??= await loadAuthProvider(user['auth-provider']))();
    if (!user.exec) return undefined;
    if (this.#login && this.#login.expiresAtMs > Date.now() + 2 * credentialsMaxAgeMs) return this.#login;
    return (this.#login = await runPlugin(user.exec, cluster, ca, this.#closing.signal));
  }
}

function impersonation(user: UserEntry): OutgoingHttpHeaders {
  const extras = Object.entries(user['as-user-extra'] ?? {});
  const headers = [
    ['Impersonate-User', user.as],
    ['Impersonate-Uid', user['as-uid']],
    ['Impersonate-Group', user['as-groups']],
    ...extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values]),
  ];
  return Object.fromEntries(headers.filter(([, value]) => value)) as OutgoingHttpHeaders;
}

/** A pair read in the middle of a rotation does not match. Failing here keeps it out of the cache. */
function checkKeyPair({ cert, key }: Credentials['tls']): void {
  if (!cert && !key) return;
  if (!cert || !key)
    throw new BadKubeconfig('A Kubernetes client certificate needs both client-certificate and client-key');
  try {
    createSecureContext({ cert, key });
  } catch (cause) {
    throw new BadKubeconfig(`Cannot use the Kubernetes client certificate and key: ${(cause as Error).message}`, {
      cause,
    });
  }
}

async function staticAuthorization(user: UserEntry): Promise<string | undefined> {
  const token = user.tokenFile ? await readCredentialFile(user.tokenFile) : user.token;
  if (token) return `Bearer ${token.trim()}`;
  if (user.username) return `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  return undefined;
}

async function readPem(base64: string | null | undefined, file: string | undefined): Promise<string | undefined> {
  if (base64) return Buffer.from(base64, 'base64').toString();
  return file ? readCredentialFile(file) : undefined;
}

async function readCredentialFile(file: string): Promise<string> {
  try {
    return await readFile(file, 'utf8');
  } catch (cause) {
    throw new BadKubeconfig(`Cannot read the Kubernetes credential ${file}: ${(cause as Error).message}`, { cause });
  }
}
