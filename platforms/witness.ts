import { z } from 'zod';
import { isStatus } from '../clients/kubernetes/errors.js';
import type { KubeObject, Resource } from '../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { ApiServer } from '../clients/witness.js';
import { livezOf } from '../domain/eviction/address.js';
import type { Cluster } from '../domain/liveness/policy.js';
import { isClusterName, keys } from '../domain/protocol/names.js';
import { canonical, hash } from '../domain/text/text.js';
import type { Platform, Right, WitnessAddress } from './platform.js';

/** Where a cluster's object says that its API server is, and what the hub may ask it with. */

export const secrets: Resource = { group: '', version: 'v1', plural: 'secrets', kind: 'Secret' };

export const witnessRights = (namespaces: string[]): Right[] =>
  namespaces.map((namespace) => ({ group: '', resource: secrets.plural, verbs: ['get'], namespace }));

/** For a platform's schema. A field of another shape costs the cluster its witness, and not its verdict. */
export const optionalText = z.string().optional().catch(undefined);
export const secretRefShape = z.object({ namespace: z.string(), name: z.string() }).optional().catch(undefined);

export const fromBase64 = (text: string): string => Buffer.from(text, 'base64').toString();

const secretShape = z.record(z.string(), z.string()).catch({});

export const secretField = ({ data }: KubeObject, key: string): string | undefined =>
  fromBase64(secretShape.parse(data)[key] ?? '').trim() || undefined;

/** Certificates as PEM, given as that or in base64. */
const asPem = (text = ''): string | undefined =>
  [text, fromBase64(text)].find((each) => each.includes('-----BEGIN CERTIFICATE-----'))?.trim();

export interface Witness {
  address?: WitnessAddress;
  shown?: Cluster['witness'];
  /** Only for what was written for rollcall: a platform's own field may have other uses. */
  problem?: string;
}

/** The annotations go before the platform's own fields. */
export function witnessOf(platform: Platform, object: KubeObject): Witness {
  const { annotations = {} } = object.metadata;
  const own = platform.witnessOf?.(object);
  const [annotatedUrl, annotatedCa] = [keys.apiServerUrl, keys.apiServerCa].map(
    (key) => annotations[key]?.trim() || undefined,
  );
  const url = annotatedUrl ?? own?.url.trim();
  if (!url) return {};
  const meant = annotatedUrl !== undefined || annotatedCa !== undefined || ['native', 'argocd'].includes(platform.name);
  const refuse = (why: string): Witness => (meant ? { problem: `${why}; the cluster has no witness` } : {});

  const livez = livezOf(url);
  if ('refused' in livez) return refuse(`the API server's URL cannot be used, since ${livez.refused}`);
  const address = { url: livez.origin, ca: asPem(annotatedCa ?? own?.ca), secretRef: own?.secretRef };
  if (!address.ca && !address.secretRef) return refuse("the API server's CA is missing, or is not a PEM certificate");
  return {
    address: { ...address, access: own?.access },
    shown: { url: address.url, id: hash(canonical(address)).toString(36) },
  };
}

/**
 * The address with what its Secret holds, or why there is no way to ask. The Secret's CA goes before the object's, so
 * that an edit of the object cannot send the credentials elsewhere. It throws if the Secret may yet be read.
 */
export async function withCredentials(
  kube: ObjectCalls,
  { url, ca, secretRef, access }: WitnessAddress,
  namespaces: string[],
  signal: AbortSignal,
): Promise<ApiServer | { lacking: string }> {
  if (ca && access) return { url, ca, ...access };
  const anonymously = (lacking: string): ApiServer | { lacking: string } => (ca ? { url, ca } : { lacking });
  if (!secretRef || !isClusterName(secretRef.name)) return anonymously('it has no CA');
  if (!namespaces.includes(secretRef.namespace))
    return anonymously("its Secret's namespace is not in witnessSecretNamespaces");

  const secret = await kube.get({ resource: secrets, ...secretRef }, { signal }).catch((error: unknown) => {
    if (!isStatus(error, 403)) throw error;
  });
  if (!secret) return anonymously('its Secret is missing, or the hub may not read it');
  const field = (key: string): string | undefined => secretField(secret, key);
  const trusted = asPem(field('ca.crt') ?? field('caBundle')) ?? ca;
  if (!trusted) return { lacking: 'neither its object nor its Secret has a CA' };
  return { url, ca: trusted, token: field('token'), cert: field('tls.crt'), key: field('tls.key') };
}
