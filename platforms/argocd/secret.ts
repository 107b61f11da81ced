import { z } from 'zod';
import type { KubeObject, Resource } from '../../clients/kubernetes/objects.js';
import { limits } from '../../domain/protocol/limits.js';
import { cleanText } from '../../domain/text/text.js';
import { UnexpectedShape, type WitnessAddress } from '../platform.js';
import { fromBase64, secretField, secrets } from '../witness.js';

/** Argo CD's cluster Secrets. No error here quotes one, since it holds credentials. */

export const defaultNamespace = 'argocd';
export const clusterLabel = { 'argocd.argoproj.io/secret-type': 'cluster' };

export const clusterSecrets = (namespace: string): Resource => ({
  ...secrets,
  statusless: true,
  within: { namespace, labels: clusterLabel },
});

/** The cluster's name in Argo CD, which may be any text. */
export const argoNameOf = (secret: KubeObject): string | undefined =>
  cleanText(secretField(secret, 'name') ?? '', 2 * limits.identifierLength) || undefined;

const text = z
  .string()
  .nullish()
  .transform((value) => value?.trim() || undefined);

/** In lower case: Argo CD takes its keys in any. */
const configShape = z.object({
  bearertoken: text,
  username: text,
  password: z.string().nullish(),
  proxyurl: text,
  tlsclientconfig: z.object({ cadata: text, certdata: text, keydata: text, servername: text }).nullish(),
  awsauthconfig: z.unknown().optional(),
  execproviderconfig: z.unknown().optional(),
});

const withLowerKeys = (_: string, value: unknown): unknown =>
  typeof value === 'object' && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key.toLowerCase(), inner]))
    : value;

function configOf(secret: KubeObject): z.infer<typeof configShape> {
  let parsed: unknown;
  try {
    parsed = JSON.parse(secretField(secret, 'config') ?? '{}', withLowerKeys) ?? {};
  } catch {
    throw new UnexpectedShape('data.config is not JSON');
  }
  const { data, error } = configShape.safeParse(parsed);
  if (error)
    throw new UnexpectedShape(`${['data.config', ...(error.issues[0]?.path ?? [])].join('.')} has the wrong type`);
  return data;
}

/** The address by which Argo CD means the cluster that it runs in. */
const inCluster = /^https:\/\/kubernetes\.default\.svc(\.cluster\.local)?(:443)?\/*$/;

/** Where and how Argo CD reaches the cluster. Throws `UnexpectedShape`. */
export function addressIn(secret: KubeObject): WitnessAddress | 'in-cluster' {
  const server = secretField(secret, 'server');
  if (!server) throw new UnexpectedShape('data.server is missing');
  const config = configOf(secret);
  const url = (server.includes('://') ? server : `https://${server}`).replace(/\/+$/, '');
  if (inCluster.test(url)) return 'in-cluster';

  const { cadata, certdata, keydata, servername } = config.tlsclientconfig ?? {};
  // These two log in by running a program, which the hub never does. Argo CD then ignores the token and the password.
  const { bearertoken, username, password } =
    (config.awsauthconfig ?? config.execproviderconfig) ? ({} as typeof config) : config;
  const access = {
    token: bearertoken,
    basic: username && `${username}:${password ?? ''}`,
    cert: certdata && fromBase64(certdata),
    key: keydata && fromBase64(keydata),
    serverName: servername,
    proxy: config.proxyurl,
  };
  return { url, ca: cadata, access };
}
