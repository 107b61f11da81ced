import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import path from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parseAllDocuments, YAMLParseError } from 'yaml';
import { z } from 'zod';
import { BadKubeconfig, NoKubeconfig } from './errors.js';

const podServiceAccountDir = '/var/run/secrets/kubernetes.io/serviceaccount';

const optionalText = z.string().nullish();

/** Paths in a kubeconfig are relative to the file that holds them. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- the schema is the type's source
function entrySchemas(dir: string) {
  const file = optionalText.transform((name) => (name ? path.resolve(dir, name) : undefined)).optional();
  const cluster = z.object({
    server: optionalText,
    'certificate-authority': file,
    'certificate-authority-data': optionalText,
    'insecure-skip-tls-verify': z.boolean().nullish(),
    'tls-server-name': optionalText,
    'proxy-url': optionalText,
    extensions: z.array(z.object({ name: optionalText, extension: z.unknown().optional() })).nullish(),
  });
  const exec = z.object({
    apiVersion: optionalText,
    command: z.string().transform((command) => (command.includes(path.sep) ? path.resolve(dir, command) : command)),
    args: z.array(z.string()).nullish(),
    env: z.array(z.object({ name: z.string(), value: optionalText })).nullish(),
    installHint: optionalText,
    interactiveMode: optionalText,
    provideClusterInfo: z.boolean().nullish(),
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
    'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
    exec: exec.nullish(),
    'auth-provider': z.looseObject({ name: z.string() }).nullish(),
  });
  return { cluster, user, context: z.object({ cluster: z.string(), user: optionalText }) };
}

type Entries = { [Kind in keyof ReturnType<typeof entrySchemas>]: z.infer<ReturnType<typeof entrySchemas>[Kind]> };
export type ClusterEntry = Entries['cluster'];
export type UserEntry = Entries['user'];

/** As in kubectl, only the entries that are used need to be whole. */
const entryList = z.array(z.looseObject({}).nullable()).nullish();
const outline = z.object({
  'current-context': optionalText,
  clusters: entryList,
  users: entryList,
  contexts: entryList,
});

/** The API server to talk to, and who to be. */
export interface Target {
  server: URL;
  cluster: ClusterEntry;
  user: UserEntry;
  /** Where it was read. The pod's own service account has none. */
  source?: { files: string[]; context: string };
  /** A kubeconfig that kubectl would have used in its place. */
  passedOver?: string;
}

export interface KubeSettings {
  /** A file, or a list of them as in KUBECONFIG. */
  kubeconfig?: string;
  context?: string;
}

/** Looks in the given files, else in the pod, else in ~/.kube/config. A pod has no contexts, so naming one skips it. */
export function findTarget(
  { kubeconfig, context }: KubeSettings,
  env = process.env,
  serviceAccountDir = podServiceAccountDir,
): Target {
  const named = kubeconfig?.split(path.delimiter).filter(Boolean) ?? [];
  if (named.length > 0) {
    if (!named.some(existsSync)) throw new NoKubeconfig(`The kubeconfig ${named.join(', ')} does not exist`);
    return readTarget(named, context);
  }

  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const tokenFile = path.join(serviceAccountDir, 'token');
  const inHome = path.join(env.HOME ?? homedir(), '.kube', 'config');
  if (host && !context && existsSync(tokenFile)) {
    return {
      server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
      cluster: { 'certificate-authority': path.join(serviceAccountDir, 'ca.crt') },
      user: { tokenFile },
      ...(existsSync(inHome) && { passedOver: inHome }),
    };
  }

  if (existsSync(inHome)) return readTarget([inHome], context);
  const pod = context
    ? `the context "${context}" needs a kubeconfig`
    : host
      ? 'this pod has no service account token mounted'
      : 'this is not a pod';
  throw new NoKubeconfig(
    `No Kubernetes API server is configured: KUBECONFIG is not set, ${pod}, and ${inHome} does not exist`,
  );
}

/**
 * The same context, as the files have it now. A process never changes servers, so files that name another are passed
 * over, as are files that are missing or half written.
 */
export function rereadTarget(target: Target): Target {
  try {
    const now = target.source && readTarget(target.source.files, target.source.context);
    return now?.server.href === target.server.href ? now : target;
  } catch {
    return target;
  }
}

/** As in kubectl, the first file to define a name wins. */
function readTarget(files: string[], chosen: string | undefined): Target {
  const configs = files.filter(existsSync).map((file) => ({ file, ...checked(outline, readYaml(file) ?? {}, file) }));
  const fail = (why: string): never => {
    throw new BadKubeconfig(`The kubeconfig ${configs.map(({ file }) => file).join(', ')} ${why}`);
  };
  function lookUp<Kind extends keyof Entries>(kind: Kind, name: string): Entries[Kind] {
    for (const { file, contexts, clusters, users } of configs) {
      const list = { context: contexts, cluster: clusters, user: users }[kind];
      const index = list?.findIndex((entry) => String(entry?.name) === name) ?? -1;
      if (index === -1) continue;
      const schema = entrySchemas(path.dirname(file))[kind] as unknown as z.ZodType<Entries[Kind]>;
      return checked(schema, list?.[index]?.[kind] ?? {}, file, [`${kind}s`, index, kind]);
    }
    return fail(`has no ${kind} named "${name}"`);
  }

  const current = configs.map((config) => config['current-context']).find(Boolean);
  const context = chosen || (current ?? fail('has no current-context. Name one with --context'));
  const names = lookUp('context', context);
  const cluster = lookUp('cluster', names.cluster);
  const address = cluster.server?.includes('://') ? cluster.server : `https://${cluster.server ?? ''}`;
  if (!/^https?:/i.test(address) || !URL.canParse(address)) {
    fail(`gives cluster "${names.cluster}" no http or https server`);
  }
  const server = new URL(address);
  const user = names.user && server.protocol === 'https:' ? lookUp('user', names.user) : {};
  return { server, cluster, user, source: { files, context } };
}

function checked<T>(schema: z.ZodType<T>, value: unknown, file: string, at: PropertyKey[] = []): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map(
    (issue) => `${[...at, ...issue.path].join('.') || 'top level'}: ${issue.message}`,
  );
  throw new BadKubeconfig(`The kubeconfig ${file} is not valid: ${problems.join('; ')}`);
}

/** As kubectl reads it: the first document, in YAML 1.1 without its dates, and a repeated key's last value. */
function readYaml(file: string): unknown {
  let text: string;
  try {
    text = legacyHookDecode(readFileSync(file));
  } catch (cause) {
    throw new BadKubeconfig(`Cannot read the kubeconfig ${file}: ${(cause as Error).message}`, { cause });
  }
  try {
    const [document] = parseAllDocuments(text, {
      version: '1.1',
      uniqueKeys: false,
      logLevel: 'error',
      customTags: (tags) =>
        tags.filter((tag) => typeof tag === 'string' || !(tag.tag.endsWith('timestamp') || tag.format === 'TIME')),
    });
    if (document?.errors[0]) throw document.errors[0];
    return document?.toJS();
  } catch (error) {
    // The parser's message quotes the line, which may hold a token.
    const where = error instanceof YAMLParseError ? ` at line ${error.linePos?.[0].line} (${error.code})` : '';
    throw new BadKubeconfig(`The kubeconfig ${file} is not valid YAML${where}`);
  }
}
