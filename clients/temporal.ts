import {
  Client,
  Connection,
  type ConnectionOptions,
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { searchAttributes } from '../domain/protocol/search.js';
import {
  followRotation,
  type TemporalConnectionOptions,
  temporalConnectionOptions,
  type TemporalSettings,
  withPort,
} from './temporal-credentials.js';
import { Misconfigured } from './waiting.js';

export { temporalConnectionOptions, type TemporalSettings };

/** Calls that began on a connection have this long to finish once it is replaced. */
const drainMs = 30_000;

/** gRPC's own reading of the proxy variables differs from everyone else's, so it is told the way. */
function forGrpc({ proxy, ...options }: TemporalConnectionOptions): ConnectionOptions {
  const channelArgs = {
    'grpc.enable_http_proxy': 0,
    // gRPC's own back-off grows to two minutes, and verdicts would wait for it.
    'grpc.initial_reconnect_backoff_ms': 250,
    'grpc.max_reconnect_backoff_ms': 1_000,
  };
  if (!proxy) return { ...options, channelArgs };
  const { basicAuth, targetHost: address } = proxy;
  const tunnel = {
    'grpc.http_connect_target': `dns:${withPort(options.address)}`,
    'grpc.default_authority': withPort(options.address),
    ...(basicAuth && { 'grpc.http_connect_creds': `${basicAuth.username}:${basicAuth.password}` }),
  };
  return { ...options, address, channelArgs: { ...channelArgs, ...tunnel } };
}

async function open(options: TemporalConnectionOptions): Promise<Connection> {
  const connection = Connection.lazy({ ...forGrpc(options), connectTimeout: 3_000 });
  try {
    await connection.ensureConnected();
    return connection;
  } catch (error) {
    await connection.close();
    const cause = (await whyUnreachable(options)) ?? error;
    throw options.proxy ? new Error(`no way through the proxy ${options.proxy.targetHost}`, { cause }) : cause;
  }
}

/** The SDK only says that its wait ran out. A call without retries says why: a certificate, or a closed port. */
async function whyUnreachable(options: TemporalConnectionOptions): Promise<unknown> {
  const bare = Connection.lazy({ ...forGrpc(options), interceptors: [] });
  const call = bare.withDeadline(Date.now() + 1_000, () => bare.healthService.check({}));
  return call
    .then(
      () => undefined,
      (error: unknown) => error,
    )
    .finally(() => bare.close());
}

/** One attempt to connect. The client's connection is replaced whenever the credentials' files change. */
export async function connectTemporal(settings: TemporalSettings): Promise<Client> {
  const options = temporalConnectionOptions(settings);
  let current = await open(options);
  const stopFollowing = followRotation(settings, options, async (rotated) => {
    const previous = current;
    current = await open(rotated);
    setTimeout(() => void previous.close(), drainMs).unref();
  });
  const close = (): Promise<void> => stopFollowing().then(() => current.close());

  // A client keeps its connection for life, and a connection its certificate.
  const connection = new Proxy(current, {
    get: (_first, key) => (key === 'close' ? close : (Reflect.get(current, key) as unknown)),
  });
  return new Client({ connection, namespace: settings.temporalNamespace });
}

/** Bounds a call, the client's own retries included. */
export const within = <T>(client: Client, timeoutMs: number, call: () => Promise<T>): Promise<T> =>
  client.withDeadline(Date.now() + timeoutMs, call);

/** For `catch`, where a workflow that does not exist or has ended is in order. */
export function unlessNotFound(error: unknown): undefined {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
}

export const grpc = { invalidArgument: 3, notFound: 5, permissionDenied: 7, unimplemented: 12 };

/** The gRPC status of an error, or of its cause. */
export function codeOf(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? codeOf(error.cause) : undefined;
}

const typeCodes = { KEYWORD: 2, DATETIME: 6 } as const;
const lockName = 'rollcall-setup';

type Attribute = (typeof searchAttributes)[keyof typeof searchAttributes];

export const describeAttribute = ({ name, type }: Attribute): string => `${name} (${type.toLowerCase()})`;

export async function missingSearchAttributes(client: Client): Promise<Attribute[]> {
  const missing: Attribute[] = [];
  for (const attribute of Object.values(searchAttributes)) {
    // A query is the one test that every kind of server allows.
    const query = `${attribute.name} IS NULL AND WorkflowId = 'fleet'`;
    await within(client, 5_000, () => client.workflow.count(query)).catch((error: unknown) => {
      if (codeOf(error) !== grpc.invalidArgument) throw error;
      missing.push(attribute);
    });
  }
  return missing;
}

/**
 * Registers the search attributes that are missing, since a workflow that sets an unknown one cannot run. Requests that
 * race can put one name on two columns, so this throws while another replica is at it.
 */
export async function ensureSearchAttributes(client: Client): Promise<void> {
  const missing = await missingSearchAttributes(client);
  if (missing.length === 0) return;

  const { namespace } = client.options;
  const { operatorService } = client.connection as Connection;
  const request = {
    namespace,
    searchAttributes: Object.fromEntries(missing.map(({ name, type }) => [name, typeCodes[type]])),
  };
  await alone(client, () =>
    within(client, 10_000, () => operatorService.addSearchAttributes(request)).catch((cause: unknown) => {
      if (![grpc.invalidArgument, grpc.permissionDenied, grpc.unimplemented].includes(codeOf(cause) ?? 0)) throw cause;
      const all = Object.values(searchAttributes).map(describeAttribute).join(', ');
      throw new Misconfigured(
        `Cannot add search attributes to Temporal namespace ${namespace}. Add them by hand: ${all}`,
        { cause },
      );
    }),
  );
}

/** The lock is a workflow that no worker runs. It times out if its holder dies. */
async function alone(client: Client, work: () => Promise<unknown>): Promise<void> {
  const options = { workflowId: lockName, taskQueue: lockName, workflowExecutionTimeout: '20s' } as const;
  const lock = await within(client, 5_000, () => client.workflow.start('lock', options)).catch((error: unknown) => {
    throw error instanceof WorkflowExecutionAlreadyStartedError
      ? new Error('another replica is adding the search attributes')
      : error;
  });
  await work().finally(() =>
    within(client, 5_000, () => lock.terminate('the lock is released')).catch(() => undefined),
  );
}
