import { checkServerIdentity, type ConnectionOptions as TlsOptions } from 'node:tls';
import { connect, type ConnectionOptions, ErrorCode, Events, type NatsConnection, NatsError } from 'nats';
import { credentialExpiries } from './expiry.js';
import type { Logger } from './log.js';
import { type NatsSettings, readAuthenticator } from './nats-credentials.js';
import { readTls, rereading } from './secrets.js';
import { describeError } from './waiting.js';

export type { NatsSettings };

/** The servers without their user and password, fit for a log. */
export const natsServers = ({ natsUrl }: NatsSettings): string[] =>
  natsUrl.split(',').map((url) => url.trim().replace(/^(\w+:\/\/)?.*@/, '$1'));

/** Files are read again at each reconnection, so that rotated ones are picked up. */
function security(settings: NatsSettings, log: Logger): ConnectionOptions {
  const { natsCa: ca, natsCert: cert, natsKey: key } = settings;
  const onFailure = (error: unknown): void =>
    log.warn({ why: describeError(error) }, 'keeping the NATS credentials that were read before');
  const currentAuthenticator = rereading(() => readAuthenticator(settings), onFailure);
  const authenticator: ConnectionOptions['authenticator'] = (nonce) => currentAuthenticator()(nonce);

  // The library pays no heed to the scheme, and would send credentials in the clear to a server that offers no TLS.
  const servers = natsServers(settings);
  if (!ca && !cert && !key && !servers.some((url) => url.startsWith('tls://'))) return { authenticator };

  const current = rereading(() => readTls('nats', { ca, cert, key }), onFailure);
  const hosts = servers.map((url) => url.replace(/^\w+:\/\/|(:\d+)?\/?$/g, '').replace(/[[\]]/g, ''));
  const tls = {
    get ca() {
      return current().ca;
    },
    get cert() {
      return current().cert;
    },
    get key() {
      return current().key;
    },
    // Left to itself, the library checks a server that is given by address against the name localhost.
    checkServerIdentity(_host, certificate) {
      const errors = hosts.map((host) => checkServerIdentity(host, certificate));
      return errors.includes(undefined) ? undefined : errors[0];
    },
  } satisfies TlsOptions;
  return { authenticator, tls };
}

const hints: Record<string, string> = {
  [ErrorCode.AuthorizationViolation]: 'the credentials are missing, unknown, expired or revoked',
  [ErrorCode.AuthenticationExpired]: 'the credentials have expired',
  [ErrorCode.AccountExpired]: 'the account has expired',
  [ErrorCode.PermissionsViolation]: 'this user may not use the subject; rollcall creds prints what an agent needs',
  [ErrorCode.Timeout]: 'the server did not answer in time, or dropped a client whose certificate it does not take',
  [ErrorCode.ServerOptionNotAvailable]: 'TLS is asked for, and the server does not offer it',
};

async function expired({ natsCreds, natsCa, natsCert }: NatsSettings): Promise<string[]> {
  return (await credentialExpiries({ natsCreds, natsCa, natsCert }))
    .filter(({ expiresAtMs }) => expiresAtMs <= Date.now())
    .map(({ what, expiresAtMs }) => `the ${what} expired at ${new Date(expiresAtMs).toISOString()}`);
}

export class NatsRefused extends Error {
  override readonly name = 'NatsRefused';
}

/** One attempt to connect. Once it is connected, the connection reconnects for ever. */
export async function connectNats(
  settings: NatsSettings,
  log: Logger,
  options: ConnectionOptions,
): Promise<NatsConnection> {
  const connection = await connect({
    servers: natsServers(settings),
    maxReconnectAttempts: -1,
    ignoreAuthErrorAbort: true,
    reconnectTimeWait: 250,
    reconnectJitter: 500,
    reconnectJitterTLS: 1_000,
    timeout: 3_000,
    noAsyncTraces: true,
    ...security(settings, log),
    ...options,
  }).catch(async (cause: unknown) => {
    const why = (await expired(settings))[0] ?? (cause instanceof NatsError ? hints[cause.code] : undefined);
    throw why === undefined ? cause : new NatsRefused(why, { cause });
  });
  void logStatus(connection, settings, log);
  return connection;
}

const repeatRefusalMs = 60_000;

async function logStatus(connection: NatsConnection, settings: NatsSettings, log: Logger): Promise<void> {
  // A refused client tries several times a second.
  const toldAtMs = new Map<string, number>();
  for await (const { type, data, permissionContext } of connection.status()) {
    if (type === Events.Disconnect) {
      log.warn({ server: data, why: (await expired(settings))[0] }, 'lost the connection to NATS');
    } else if (type === Events.Reconnect) {
      log.info({ server: data }, 'reconnected to NATS');
      toldAtMs.clear();
    } else if (type === Events.Error && typeof data === 'string') {
      // An inbox ends in a new random token at each attempt.
      const refusal = `${data} ${permissionContext?.operation} ${permissionContext?.subject.replace(/\.\w{22}\b.*/, '')}`;
      if (performance.now() - (toldAtMs.get(refusal) ?? -Infinity) < repeatRefusalMs) continue;
      toldAtMs.set(refusal, performance.now());
      const why = (await expired(settings))[0] ?? hints[data];
      log.error({ refusal: data, ...permissionContext, why }, 'NATS refused this client');
    }
  }
}

/** Calls `listener` each time that the connection comes back. */
export function onReconnect(connection: NatsConnection, listener: () => void): void {
  void (async () => {
    for await (const { type } of connection.status()) if (type === Events.Reconnect) listener();
  })();
}
