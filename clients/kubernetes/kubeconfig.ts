import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import path from 'node:path';
import { parse, YAMLParseError } from 'yaml';
import { z } from 'zod';
import { BadKubeconfig, NoKubeconfig } from './errors.js';

const podServiceAccountDir = '/var/run/secrets/kubernetes.io/serviceaccount';

const optionalText = z.string().nullish();

/** Paths in a kubeconfig are relative to the file that holds them. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the schema is the type's source
function kubeconfigSchema(dir: string) {
  const file = optionalText.transform((name) => (name ? path.resolve(dir, name) : undefined)).optional();
  const cluster = z.object({
    server: optionalText,
    'certificate-authority': file,
    'certificate-authority-data': optionalText,
    'insecure-skip-tls-verify': z.boolean().nullish(),
    'tls-server-name': optionalText,
    'proxy-url': optionalText,
  });
  const exec = z.looseObject({
    apiVersion: optionalText,
    command: z.string().transform((command) => (command.includes(path.sep) ? path.resolve(dir, command) : command)),
    args: z.array(z.string()).nullish(),
    env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  });
  const user = z.object({
    token: optionalText,
    tokenFile: file,
    'client-certificate': file,
    'client-certificate-data': optionalText,
    'client-key': file,
    'client-key-data': optionalText,
    username: optionalText,
    password: optionalText,
    as: optionalText,
    'as-uid': optionalText,
    'as-groups': z.array(z.string()).nullish(),
    exec: exec.nullish(),
    'auth-provider': z.looseObject({ name: z.string() }).nullish(),
  });
  const context = z.object({ cluster: z.string(), user: optionalText });
  return z.object({
    'current-context': optionalText,
    clusters: z.array(z.object({ name: z.string(), cluster })).nullish(),
    users: z.array(z.object({ name: z.string(), user: user.nullish() })).nullish(),
    contexts: z.array(z.object({ name: z.string(), context })).nullish(),
  });
}

type Kubeconfig = z.infer<ReturnType<typeof kubeconfigSchema>>;
export type ClusterEntry = NonNullable<Kubeconfig['clusters']>[number]['cluster'];
export type UserEntry = NonNullable<NonNullable<Kubeconfig['users']>[number]['user']>;

/** The API server to talk to, and who to be. */
export interface Target {
  server: URL;
  cluster: ClusterEntry;
  user: UserEntry;
}

/** Looks in the given files (a list, as in KUBECONFIG), else in the pod, else in ~/.kube/config. */
export function findTarget(
  kubeconfig: string | undefined,
  env = process.env,
  serviceAccountDir = podServiceAccountDir,
): Target {
  const named = kubeconfig?.split(path.delimiter).filter(Boolean) ?? [];
  if (named.length > 0) {
    const present = named.filter((file) => existsSync(file));
    if (present.length === 0) throw new NoKubeconfig(`The kubeconfig ${named.join(', ')} does not exist`);
    return currentTarget(present);
  }

  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const tokenFile = path.join(serviceAccountDir, 'token');
  if (host && existsSync(tokenFile)) {
    return {
      server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
      cluster: { 'certificate-authority': path.join(serviceAccountDir, 'ca.crt') },
      user: { tokenFile },
    };
  }

  const inHome = path.join(env.HOME ?? homedir(), '.kube', 'config');
  if (existsSync(inHome)) return currentTarget([inHome]);
  const pod = host ? 'this pod has no service account token mounted' : 'this is not a pod';
  throw new NoKubeconfig(
    `No Kubernetes API server is configured: KUBECONFIG is not set, ${pod}, and ${inHome} does not exist`,
  );
}

/** As in kubectl, the first file to define a name wins. */
function currentTarget(files: string[]): Target {
  const configs = files.map(readKubeconfig);
  const fail = (why: string): never => {
    throw new BadKubeconfig(`The kubeconfig ${files.join(', ')} ${why}`);
  };
  const lookUp = <T extends { name: string }>(what: string, name: string, lists: (T[] | null | undefined)[]): T =>
    lists.flatMap((list) => list ?? []).find((entry) => entry.name === name) ?? fail(`has no ${what} named "${name}"`);

  const current = configs.map((config) => config['current-context']).find(Boolean) ?? fail('has no current-context');
  const contexts = configs.map((config) => config.contexts);
  const clusters = configs.map((config) => config.clusters);
  const users = configs.map((config) => config.users);
  const { context } = lookUp('context', current, contexts);
  const { cluster } = lookUp('cluster', context.cluster, clusters);
  const user = context.user ? lookUp('user', context.user, users).user : undefined;

  const address = cluster.server?.includes('://') ? cluster.server : `https://${cluster.server ?? ''}`;
  if (!/^https?:/i.test(address) || !URL.canParse(address)) {
    fail(`gives cluster "${context.cluster}" no http or https server`);
  }
  return { server: new URL(address), cluster, user: user ?? {} };
}

function readKubeconfig(file: string): Kubeconfig {
  const result = kubeconfigSchema(path.dirname(file)).safeParse(readYaml(file) ?? {});
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => `${issue.path.join('.') || 'top level'}: ${issue.message}`);
  throw new BadKubeconfig(`The kubeconfig ${file} is not valid: ${problems.join('; ')}`);
}

function readYaml(file: string): unknown {
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (cause) {
    throw new BadKubeconfig(`Cannot read the kubeconfig ${file}: ${(cause as Error).message}`, { cause });
  }
  try {
    return parse(text, { logLevel: 'error' });
  } catch (error) {
    // The parser's message quotes the line, which may hold a token.
    const where = error instanceof YAMLParseError ? ` at line ${error.linePos?.[0].line} (${error.code})` : '';
    throw new BadKubeconfig(`The kubeconfig ${file} is not valid YAML${where}`);
  }
}
