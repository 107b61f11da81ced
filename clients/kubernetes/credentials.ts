import { readFile } from 'node:fs/promises';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { checkServerIdentity, createSecureContext } from 'node:tls';
import type { Cluster, User } from '@kubernetes/client-node';
import { BadKubeconfig } from './errors.js';
import type { Target, UserEntry } from './kubeconfig.js';

/** How long files and plugins are not asked again. A 401 cuts it short. */
const credentialsMaxAgeMs = 60_000;

export interface Credentials {
  headers: OutgoingHttpHeaders;
  tls: Pick<
    RequestOptions,
    'ca' | 'cert' | 'key' | 'servername' | 'checkServerIdentity' | 'rejectUnauthorized' | 'allowPartialTrustChain'
  >;
}

interface CacheEntry {
  loading: Promise<Credentials>;
  loaded?: Credentials;
  atMs: number;
}

/** Keeps a target's credentials current as tokens and certificates rotate. Concurrent requests share one load. */
export class CredentialSource {
  #cached?: CacheEntry;
  #plugin?: Promise<Plugin>;

  constructor(private readonly target: Target) {}

  current(): Promise<Credentials> {
    if (this.#cached && performance.now() - this.#cached.atMs < credentialsMaxAgeMs) return this.#cached.loading;
    const entry: CacheEntry = { loading: this.#load(), atMs: performance.now() };
    this.#cached = entry;
    entry.loading.then(
      (loaded) => (entry.loaded = loaded),
      () => (this.#cached = undefined),
    );
    return entry.loading;
  }

  /** Whether a call would now wait for a file or a plugin. */
  get loading(): boolean {
    return this.#cached !== undefined && this.#cached.loaded === undefined;
  }

  /** Forgets credentials that did not work, unless they have been replaced already. */
  reject(refused: Credentials): void {
    if (this.#cached?.loaded !== refused) return;
    this.#cached = undefined;
    this.#plugin = undefined;
  }

  async #load(): Promise<Credentials> {
    const { server, cluster, user } = this.target;
    // As in kubectl, credentials never travel in the clear.
    if (server.protocol === 'http:') return { headers: {}, tls: {} };

    const plugin = user.exec || user['auth-provider'] ? await (await (this.#plugin ??= loadPlugin(user)))() : {};
    const authorization =
      (await staticAuthorization(user)) ?? (plugin.headers as OutgoingHttpHeaders | undefined)?.Authorization;
    if (authorization !== undefined && !/^[ -~]+$/.test(String(authorization))) {
      throw new BadKubeconfig('The Kubernetes token has a line break or another character that HTTP does not allow');
    }
    const headers = {
      Authorization: authorization,
      'Impersonate-User': user.as,
      'Impersonate-Uid': user['as-uid'],
      'Impersonate-Group': user['as-groups'],
    };
    const serverName = cluster['tls-server-name'] || server.hostname.replace(/^\[|\]$/g, '');
    const tls: Credentials['tls'] = {
      ca: await readPem(cluster['certificate-authority-data'], cluster['certificate-authority']),
      // As in kubectl, an intermediate in the CA file is trusted without its root.
      allowPartialTrustChain: true,
      cert: plugin.cert ?? (await readPem(user['client-certificate-data'], user['client-certificate'])),
      key: plugin.key ?? (await readPem(user['client-key-data'], user['client-key'])),
      ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
      // Through SOCKS, Node would check the certificate of a server named by IP address against "localhost".
      ...(cluster['proxy-url'] && { checkServerIdentity: (_, cert) => checkServerIdentity(serverName, cert) }),
      ...(cluster['insecure-skip-tls-verify'] && { rejectUnauthorized: false }),
    };
    checkKeyPair(tls);
    return {
      headers: Object.fromEntries(Object.entries(headers).filter(([, value]) => value)) as OutgoingHttpHeaders,
      tls,
    };
  }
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

type Plugin = () => Promise<RequestOptions>;

async function loadPlugin({ exec, 'auth-provider': authProvider }: UserEntry): Promise<Plugin> {
  // Plugins read the protocol version from this variable, which the library does not set.
  const info = { apiVersion: exec?.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  const env = [...(exec?.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
  const apply = await libraryOptions(
    { name: 'cluster', server: 'https://unused.invalid', skipTLSVerify: false },
    { name: 'user', exec: exec && { ...exec, args: exec.args ?? [], env }, authProvider },
  );
  return () =>
    apply().catch((error: unknown) => {
      // A JSON error quotes the plugin's output, which may hold a token.
      const why = error instanceof SyntaxError ? 'its output is not JSON' : (error as Error).message.trim();
      throw new BadKubeconfig(`The Kubernetes credential plugin ${exec?.command ?? authProvider?.name} failed: ${why}`);
    });
}

/** An agent that tunnels through an HTTP, HTTPS or SOCKS proxy. */
export async function proxyAgent(server: URL, proxyUrl: string): Promise<Agent> {
  if (!URL.canParse(proxyUrl)) throw new BadKubeconfig("The kubeconfig's proxy-url is not a URL");
  const apply = await libraryOptions(
    { name: 'cluster', server: server.href, skipTLSVerify: false, proxyUrl },
    { name: 'user' },
  );
  // An agent's options override a request's, even the undefined `ca` and `cert` that the library puts there.
  return Object.assign((await apply()).agent as Agent, {
    keepAlive: true,
    options: { keepAlive: true, noDelay: true },
  });
}

/** The library takes more memory than all the rest of an agent, so only plugins and proxies load it. */
async function libraryOptions(cluster: Cluster, user: User): Promise<() => Promise<RequestOptions>> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  config.loadFromClusterAndUser(cluster, user);
  return async () => {
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options);
    return options;
  };
}
