import { addAbortSignal, type Readable } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import {
  describeAction,
  errorFromResponse,
  isNotFound,
  isStatus,
  KubeError,
  parseJson,
  type Action,
} from './errors.js';
import { findTarget, type KubeSettings } from './kubeconfig.js';
import { apiVersionOf, type DraftObject, type KubeObject, type Ref, type Resource } from './objects.js';
import { collectionPath, objectPath, selectorFor, withQuery, type Query } from './paths.js';
import { Transport, type HttpRequest, type RawResponse } from './transport.js';

const defaultPageSize = 500;
const maxListRestarts = 3;

export interface CallOptions {
  /** An aborted call throws the signal's reason. */
  signal?: AbortSignal;
  /** For the whole call, retries included; for each page of a list. 5 s by default. */
  timeoutMs?: number;
  dryRun?: boolean;
  fieldManager?: string;
}

export interface Selection {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface ListOptions extends Selection, CallOptions {
  /** Objects in each page. Every page is read. */
  limit?: number;
  /** From the server's cache, in one page. It is far quicker, and may be a moment behind: show it, or watch from it. */
  cached?: boolean;
}

export interface DeleteOptions extends CallOptions {
  uid?: string;
  resourceVersion?: string;
  propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
}

export interface ObjectList {
  items: KubeObject[];
  resourceVersion: string;
}

interface Page {
  items: KubeObject[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

/** Finds the API server and its credentials. It sends nothing, so the server need not be up yet. */
export async function connectKubernetes(
  options: KubeSettings & { userAgent?: string; warn?: (message: string) => void } = {},
): Promise<Kube> {
  const target = findTarget(options);
  if (target.passedOver)
    options.warn?.(`using this pod's own cluster, unlike kubectl. To use ${target.passedOver}, name it in KUBECONFIG`);
  return new Kube(await Transport.create(target, options.userAgent ?? 'rollcall'));
}

/** One API server. The client caches nothing, and only a list with `cached` may be behind. */
export class Kube {
  readonly server: string;

  constructor(private readonly transport: Transport) {
    this.server = transport.server;
  }

  /** Lets a login plugin take its time, or ask a person, outside any call's deadline. */
  logIn(): Promise<void> {
    return this.transport.logIn();
  }

  /** Undefined only when the API server says that this very object does not exist. */
  async get(ref: Ref, options: CallOptions = {}): Promise<KubeObject | undefined> {
    try {
      const request = { method: 'GET', path: objectPath(ref) };
      const object = await this.#json<KubeObject>({ verb: 'get', ...ref }, request, options);
      const wanted = Object.entries(ref.resource.within?.labels ?? {});
      return wanted.every(([key, value]) => object.metadata.labels?.[key] === value) ? object : undefined;
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  /** One consistent snapshot, read in pages. */
  async list(resource: Resource, options: ListOptions = {}): Promise<ObjectList> {
    let items: KubeObject[] = [];
    let token: string | undefined;
    for (let restarts = 0; ;) {
      try {
        const page = await this.#page(resource, options, token);
        // Built-in resources leave these two out of a list's items, though not out of a watch's.
        for (const item of page.items ?? []) items.push(typed(resource, item));
        token = page.metadata.continue;
        if (!token) return { items, resourceVersion: page.metadata.resourceVersion };
      } catch (error) {
        if (!isStatus(error, 410) || restarts++ >= maxListRestarts) throw error;
        items = [];
        token = undefined;
      }
    }
  }

  /** The version that a list would have now, for the price of one object. It also proves the API and the right to list. */
  async currentVersion(resource: Resource, options: Selection & CallOptions = {}): Promise<string> {
    return (await this.#page(resource, { ...options, limit: 1 })).metadata.resourceVersion;
  }

  async create(resource: Resource, object: DraftObject, options: CallOptions = {}): Promise<KubeObject> {
    const { name, namespace } = object.metadata;
    const path = withQuery(collectionPath(resource, namespace), writeQuery(options));
    const body = JSON.stringify(typed(resource, object));
    return this.#json({ verb: 'create', resource, name, namespace }, { method: 'POST', path, body }, options);
  }

  async update(ref: Ref, object: DraftObject, options: CallOptions = {}): Promise<KubeObject> {
    const path = withQuery(objectPath(ref), writeQuery(options));
    const body = JSON.stringify(typed(ref.resource, object));
    return this.#json({ verb: 'update', ...ref }, { method: 'PUT', path, body }, options);
  }

  /** A JSON merge patch. It replaces whole arrays, so give it the `metadata.resourceVersion` that they were read at. */
  async patch(
    ref: Ref,
    mergePatch: object,
    options: CallOptions & { subresource?: 'status' } = {},
  ): Promise<KubeObject> {
    const { subresource } = options;
    const path = withQuery(objectPath(ref) + (subresource ? `/${subresource}` : ''), writeQuery(options));
    const request = {
      method: 'PATCH',
      path,
      body: JSON.stringify(mergePatch),
      contentType: 'application/merge-patch+json',
    };
    return this.#json({ verb: 'patch', ...ref, subresource }, request, options);
  }

  /**
   * `deleted` means that the deletion was accepted: finalizers may still hold the object. `replaced` means that the
   * name now belongs to another UID. A stale `resourceVersion` throws a 409.
   */
  async delete(ref: Ref, options: DeleteOptions = {}): Promise<'deleted' | 'absent' | 'replaced'> {
    const { uid, resourceVersion, propagationPolicy } = options;
    // When a DELETE has a body, the server ignores dryRun in the query.
    const dryRun = options.dryRun ? ['All'] : undefined;
    const body = JSON.stringify({ preconditions: { uid, resourceVersion }, propagationPolicy, dryRun });
    try {
      await this.#json({ verb: 'delete', ...ref }, { method: 'DELETE', path: objectPath(ref), body }, options);
      return 'deleted';
    } catch (error) {
      if (isNotFound(error)) return 'absent';
      if (!isStatus(error, 409) || error.reason !== 'Conflict' || uid === undefined) throw error;
      if (resourceVersion === undefined) return 'replaced';
      const current = await this.get(ref, options);
      if (current?.metadata.uid === uid) throw error;
      return current ? 'replaced' : 'absent';
    }
  }

  /** Any path, such as /livez. No status throws. A body that is not text is sent as JSON. */
  request(
    method: string,
    path: string,
    options: CallOptions & { body?: unknown; contentType?: string } = {},
  ): Promise<RawResponse> {
    const { signal, timeoutMs, body, contentType } = options;
    return this.transport.send({
      method,
      path: withQuery(path, writeQuery(options)),
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
      contentType,
      repeatable: method === 'GET',
      signal,
      timeoutMs,
    });
  }

  /** The bytes of one watch request, until the server or the signal ends it. `watchResource` builds on this. */
  async openWatch(
    resource: Resource,
    options: Selection & { resourceVersion: string; timeoutSeconds: number; signal: AbortSignal },
  ): Promise<Readable> {
    const { namespace, labelSelector, fieldSelector, resourceVersion, timeoutSeconds, signal } = options;
    const query = {
      watch: true,
      allowWatchBookmarks: true,
      resourceVersion,
      timeoutSeconds,
      labelSelector: selectorFor(resource, labelSelector),
      fieldSelector,
    };
    const path = withQuery(collectionPath(resource, namespace), query);
    const response = addAbortSignal(
      signal,
      await this.transport.open({ method: 'GET', path, repeatable: true, signal }),
    );
    if (response.statusCode === 200) return response;
    throw errorFromResponse({ verb: 'watch', resource, namespace }, response.statusCode ?? 0, await readText(response));
  }

  /** Fails the calls under way and closes every connection. Stop watches first. */
  close(): void {
    this.transport.close();
  }

  #page(resource: Resource, options: ListOptions, token?: string): Promise<Page> {
    const { namespace, labelSelector, fieldSelector, limit = defaultPageSize } = options;
    const path = withQuery(collectionPath(resource, namespace), {
      labelSelector: selectorFor(resource, labelSelector),
      fieldSelector,
      ...(options.cached ? { resourceVersion: '0' } : { limit, continue: token }),
    });
    return this.#json({ verb: 'list', resource, namespace }, { method: 'GET', path }, options);
  }

  async #json<T>(
    action: Action,
    request: Omit<HttpRequest, 'repeatable'>,
    { signal, timeoutMs }: CallOptions,
  ): Promise<T> {
    // A repeated create would report its own first attempt as AlreadyExists.
    const repeatable = action.verb !== 'create';
    const { status, text } = await this.transport.send({ ...request, repeatable, signal, timeoutMs });
    if (status < 200 || status > 299) throw errorFromResponse(action, status, text);

    // A login page or a catch-all route also answers 200, and must not pass for an empty list.
    const body = parseJson(text) as Partial<Page> | null | undefined;
    if (!body?.metadata || (action.verb === 'list' && body.items === undefined)) {
      throw new KubeError(
        status,
        'Unknown',
        `Cannot ${describeAction(action)}: the answer is not from a Kubernetes API server`,
      );
    }
    return body as T;
  }
}

function typed<T extends DraftObject>(resource: Resource, object: T): T {
  return { apiVersion: apiVersionOf(resource), kind: resource.kind, ...object };
}

function writeQuery({ dryRun, fieldManager }: CallOptions): Query {
  return { dryRun: dryRun ? 'All' : undefined, fieldManager };
}
