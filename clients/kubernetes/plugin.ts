import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { finished } from 'node:stream/promises';
import { z } from 'zod';
import { formatDuration } from '../../domain/text/duration.js';
import { cleanText } from '../../domain/text/text.js';
import { BadKubeconfig, parseJson } from './errors.js';
import type { ClusterEntry, UserEntry } from './kubeconfig.js';

/** Enough for a person to log in with a browser. Without a limit, a plugin that hangs would never be run again. */
const pluginLimitMs = 120_000;
const maxOutputLength = 1 << 20;

/** What a login plugin gave. */
export interface Login {
  authorization?: string;
  cert?: string;
  key?: string;
  expiresAtMs: number;
}

type Exec = NonNullable<UserEntry['exec']>;

const execCredential = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(({ token, clientCertificateData }) => token || clientCertificateData),
});

/** Runs an exec plugin as kubectl does. The library's own runner gives it no terminal, and no cluster. */
export async function runPlugin(
  exec: Exec,
  cluster: ClusterEntry,
  ca: string | undefined,
  signal: AbortSignal,
): Promise<Login> {
  try {
    const interactive = exec.interactiveMode !== 'Never' && process.stdin.isTTY === true;
    if (exec.interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal, and there is none');
    const spec = { interactive, cluster: exec.provideClusterInfo ? clusterInfo(cluster, ca) : undefined };
    const info = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec });

    // The output is never quoted: it may hold a token.
    const output = parseJson(await outputOf(exec, info, interactive, signal));
    if (output === undefined) throw new Error('its output is not JSON');
    const status = execCredential.safeParse(output).data?.status;
    if (!status) throw new Error('its output has no status.token and no status.clientCertificateData');
    return {
      authorization: status.token ? `Bearer ${status.token}` : undefined,
      cert: status.clientCertificateData || undefined,
      key: status.clientKeyData || undefined,
      expiresAtMs: Date.parse(status.expirationTimestamp ?? '') || Infinity,
    };
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw pluginFailed(exec.command, code === 'ENOENT' ? `it is not installed. ${exec.installHint ?? ''}` : message);
  }
}

const pluginFailed = (name: string, why: string): BadKubeconfig =>
  new BadKubeconfig(`The Kubernetes login plugin ${name} failed: ${cleanText(why.trim(), 600)}`);

function clusterInfo({ extensions, ...cluster }: ClusterEntry, ca: string | undefined): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster['tls-server-name'] || undefined,
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster['proxy-url'] || undefined,
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

async function outputOf(exec: Exec, info: string, interactive: boolean, signal: AbortSignal): Promise<string> {
  const own = Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? '']));
  const child = spawn(exec.command, exec.args ?? [], {
    env: { ...process.env, ...own, KUBERNETES_EXEC_INFO: info },
    stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
    signal,
    killSignal: 'SIGKILL',
  });
  let [output, lastWords] = ['', ''];
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (output = (output + text).slice(0, maxOutputLength)));
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    // It may be a link to open, or a code to type.
    process.stderr.write(text);
    lastWords = (lastWords + text).slice(-500);
  });
  const limit = setTimeout(
    () => child.emit('error', new Error(`it did not end within ${formatDuration(pluginLimitMs)}`)),
    pluginLimitMs,
  );
  try {
    // Not 'close': a browser that the plugin opened may keep its stderr.
    const [[code]] = (await Promise.all([once(child, 'exit'), once(child.stdout ?? child, 'close')])) as [
      [number | null],
      unknown,
    ];
    if (code === 0) return output;
    if (child.stderr) await finished(child.stderr, { signal: AbortSignal.timeout(1_000) }).catch(() => undefined);
    throw new Error(`it ended with ${code ?? child.signalCode}. ${lastWords}`);
  } finally {
    clearTimeout(limit);
    child.kill('SIGKILL');
    for (const stream of [child.stdout, child.stderr]) stream?.destroy();
  }
}

/** An `auth-provider`, such as oidc. The library takes more memory than all the rest of an agent, so only this loads it. */
export async function loadAuthProvider(authProvider: { name: string }): Promise<() => Promise<Login>> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  const cluster = { name: 'cluster', server: 'https://unused.invalid', skipTLSVerify: false };
  config.loadFromClusterAndUser(cluster, { name: 'user', authProvider: structuredClone(authProvider) });
  return async () => {
    const options: RequestOptions = {};
    await config.applyToHTTPSOptions(options).catch((error: Error) => {
      throw pluginFailed(authProvider.name, error instanceof SyntaxError ? 'its output is not JSON' : error.message);
    });
    const authorization = (options.headers as OutgoingHttpHeaders | undefined)?.Authorization as string | undefined;
    return { authorization, expiresAtMs: Infinity };
  };
}
