import { z } from 'zod';
import { apiVersionOf, qualifiedName, type Resource } from './objects.js';

/** The API server, or something in front of it, answered with an error. */
export class KubeError extends Error {
  override readonly name = 'KubeError';

  /** @param reason The Status's own (`NotFound`, `Conflict`...), `ApiNotInstalled`, `ApiUnavailable`, or `Unknown`. */
  constructor(
    readonly status: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

/** No whole answer came. A write may or may not have happened. */
export class KubeUnreachable extends Error {
  override readonly name = 'KubeUnreachable';
}

/** Nothing says where the API server is. */
export class NoKubeconfig extends Error {
  override readonly name = 'NoKubeconfig';
}

/**
 * The trouble is on this side, and says nothing of the server's health: the kubeconfig or a file that it names cannot
 * be used, a login plugin fails or is slow, one end does not trust the other's certificate, or a proxy bars the way.
 */
export class BadKubeconfig extends Error {
  override readonly name = 'BadKubeconfig';
}

export function isStatus(error: unknown, code: number): error is KubeError {
  return error instanceof KubeError && error.status === code;
}

/** Whether the API server said that the object itself does not exist, which not every 404 means. */
export function isNotFound(error: unknown): boolean {
  return isStatus(error, 404) && error.reason === 'NotFound';
}

/** What a request tried, in the terms of an RBAC rule. */
export interface Action {
  verb: 'get' | 'list' | 'watch' | 'create' | 'update' | 'patch' | 'delete';
  resource: Resource;
  subresource?: string;
  name?: string;
  namespace?: string;
}

const statusSchema = z.object({
  kind: z.literal('Status'),
  reason: z.string().default('Unknown'),
  message: z.string().default(''),
  details: z.object({ name: z.string().optional(), kind: z.string().optional() }).nullish(),
});

export function describeAction(action: Action): string {
  const { verb, resource, subresource, name, namespace = resource.within?.namespace } = action;
  const what = qualifiedName(resource) + (subresource ? `/${subresource}` : '');
  return `${verb} ${what}${name ? ` "${name}"` : ''}${namespace ? ` in namespace ${namespace}` : ''}`;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const apiServiceOf = ({ group, version }: Resource): string => `${version}.${group}`;

/** The API server's words for an APIService that it knows to be down, and for one that it has just failed to reach. */
const isFromAggregator = (text: string): boolean =>
  /^(service unavailable\n?$|error trying to reach service)/.test(text);

/** Explains an error response. A body that is no Status is never quoted: a proxy's page may echo our headers. */
export function errorFromResponse(action: Action, code: number, text: string): KubeError {
  const status = statusSchema.safeParse(parseJson(text)).data;
  const fail = (reason: string, why: string): KubeError =>
    new KubeError(code, reason, `Cannot ${describeAction(action)}: ${why}`);

  const { aggregated } = action.resource;

  // The API server answers an unknown path in plain text, or with a Status that names no object.
  if (code === 404 && (status ? !status.details?.name : text.trim() === '404 page not found')) {
    const api = `${action.resource.kind} in ${apiVersionOf(action.resource)}`;
    const question = aggregated ? `Is the APIService ${apiServiceOf(action.resource)} there?` : 'Is its CRD applied?';
    return fail('ApiNotInstalled', `the API ${api} is not installed on this server. ${question}`);
  }
  if (code === 503 && aggregated && isFromAggregator(status?.message ?? text)) {
    const server = `the aggregated API server behind the APIService ${apiServiceOf(action.resource)}`;
    return fail('ApiUnavailable', `the API server answers, but ${server} does not`);
  }
  if (!status) return fail('Unknown', `HTTP ${code}, with a body that is not from a Kubernetes API server`);
  if (code === 404 && action.name !== undefined && action.verb !== 'create') {
    const isThisObject = status.details?.name === action.name && status.details.kind === action.resource.plural;
    if (!isThisObject) return fail('Unknown', status.message);
  }
  if (code === 401) return fail(status.reason, `the API server rejected the credentials (${status.message})`);
  // Admission control also answers 403, for a terminating namespace or a quota. Only the wording tells them apart.
  if (code === 403 && status.message.includes(` cannot ${action.verb} resource `)) {
    const right = describeAction({ ...action, name: undefined });
    return fail(status.reason, `missing the right to ${right} (${status.message})`);
  }
  return fail(status.reason, status.message || `HTTP ${code}`);
}
