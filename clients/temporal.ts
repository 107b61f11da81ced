import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { searchAttributes } from '../domain/protocol/search.js';
import {
  followRotation,
  type TemporalConnectionOptions,
  temporalConnectionOptions,
  type TemporalSettings,
} from './temporal-credentials.js';
import { Misconfigured } from './waiting.js';

export { temporalConnectionOptions, type TemporalSettings };

/** Calls that began on a connection have this long to finish once it is replaced. */
const drainMs = 30_000;

async function open(options: TemporalConnectionOptions): Promise<Connection> {
  const connection = Connection.lazy({
    ...options,
    connectTimeout: 3_000,
    // gRPC's own back-off grows to two minutes, and verdicts would wait for it.
    channelArgs: { 'grpc.initial_reconnect_backoff_ms': 250, 'grpc.max_reconnect_backoff_ms': 1_000 },
  });
  try {
    await connection.ensureConnected();
    return connection;
  } catch (error) {
    await connection.close();
    throw (await whyUnreachable(options)) ?? error;
  }
}

/** The SDK only says that its wait ran out. A call without retries says why: a certificate, or a closed port. */
async function whyUnreachable(options: TemporalConnectionOptions): Promise<unknown> {
  const bare = Connection.lazy({ ...options, interceptors: [] });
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

const typeCodes = { KEYWORD: 2, DATETIME: 6 } as const;
const grpc = { invalidArgument: 3, permissionDenied: 7, unimplemented: 12 };

/** Registers the search attributes that are missing. A workflow that sets an unknown one cannot run. */
export async function ensureSearchAttributes(client: Client): Promise<void> {
  const { namespace } = client.options;
  const { operatorService } = client.connection as Connection;
  for (const { name, type } of Object.values(searchAttributes)) {
    try {
      // A query is the one test that every kind of server allows.
      await within(client, 5_000, () => client.workflow.count(`${name} IS NULL AND WorkflowId = 'fleet'`));
      continue;
    } catch (error) {
      if (codeOf(error) !== grpc.invalidArgument) throw error;
    }
    const request = { namespace, searchAttributes: { [name]: typeCodes[type] } };
    await within(client, 10_000, () => operatorService.addSearchAttributes(request)).catch((cause: unknown) => {
      if (!Object.values(grpc).includes(codeOf(cause) ?? 0)) throw cause;
      const all = Object.values(searchAttributes).map((each) => `${each.name} (${each.type.toLowerCase()})`);
      throw new Misconfigured(
        `Cannot add search attributes to Temporal namespace ${namespace}. Add them by hand: ${all.join(', ')}`,
        { cause },
      );
    });
  }
}

function codeOf(error: unknown): number | undefined {
  if (isGrpcServiceError(error)) return error.code;
  return error instanceof Error ? codeOf(error.cause) : undefined;
}
