import { checkServerIdentity, type ConnectionOptions as TlsOptions } from 'node:tls';
import { type ConnectionOptions, ErrorCode, Events, type NatsConnection, type Status } from 'nats';
import { credentialExpiries } from './expiry.js';
import type { Logger } from './log.js';
import { type NatsSettings, readAuthenticator } from './nats-credentials.js';
import { asNatsError } from './nats-errors.js';
import { isGreeting, overTcp, overWebSocket } from './nats-transport.js';
import { isWebSocket, parseNatsUrl } from './nats-url.js';
import { readTls, rereading } from './secrets.js';
import { describeError } from './waiting.js';

export type { NatsSettings };

/** The servers without their user and password, fit for a log. */
export const natsServers = ({ natsUrl }: NatsSettings): string[] => parseNatsUrl(natsUrl).map(({ url }) => url);

/** Files are read again at each reconnection, so that rotated ones are picked up. */
function dial(settings: NatsSettings, log: Logger, options: ConnectionOptions): Promise<NatsConnection> {
  const { natsCa: ca, natsCert: cert, natsKey: key, natsTlsFirst } = settings;
  const onFailure = (error: unknown): void =>
    log.warn({ why: describeError(error) }, 'keeping the NATS credentials that were read before');
  const currentAuthenticator = rereading(() => readAuthenticator(settings), onFailure);
  const authenticator: ConnectionOptions['authenticator'] = (nonce) => currentAuthenticator()(nonce);

  const servers = parseNatsUrl(settings.natsUrl);
  const hosts = servers.map(({ address }) => address.replace(/:\d+$/, '').replace(/[[\]]/g, ''));
  // Left to itself, the library checks a server that is given by address against the name localhost.
  const checkAnyHost: TlsOptions['checkServerIdentity'] = (_host, certificate) => {
    const errors = hosts.map((host) => checkServerIdentity(host, certificate));
    return errors.includes(undefined) ? undefined : errors[0];
  };
  // It also pays no heed to the scheme, and would send credentials in the clear to a server that offers no TLS.
  const wantsTls = ca || cert || key || natsTlsFirst || servers.some(({ scheme }) => ['tls', 'wss'].includes(scheme));
  const tls = wantsTls
    ? rereading(() => ({ ...readTls('nats', { ca, cert, key }), checkServerIdentity: checkAnyHost }), onFailure)
    : undefined;

  const all = { servers: servers.map(({ url }) => url), authenticator, ...options };
  return servers.some(isWebSocket) ? overWebSocket(all, tls) : overTcp(all, tls, natsTlsFirst);
}

const hints: Record<string, string> = {
  [ErrorCode.AuthorizationViolation]: 'the credentials are missing, unknown, expired or revoked',
  [ErrorCode.AuthenticationExpired]: 'the credentials have expired',
  [ErrorCode.AccountExpired]: 'the account has expired',
  [ErrorCode.PermissionsViolation]: 'this user may not use the subject; rollcall creds prints what an agent needs',
  [ErrorCode.Timeout]:
    'the server did not answer in time: it may expect a tls:// or wss:// URL, or a client certificate that it trusts',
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
  const connection = await dial(settings, log, {
    maxReconnectAttempts: -1,
    ignoreAuthErrorAbort: true,
    reconnectTimeWait: 250,
    reconnectJitter: 500,
    reconnectJitterTLS: 1_000,
    timeout: 3_000,
    noAsyncTraces: true,
    ...options,
  }).catch(async (cause: unknown) => {
    if (isGreeting(cause)) throw new NatsRefused('the server does not begin with TLS; turn natsTlsFirst off');
    const why = (await expired(settings))[0] ?? hints[asNatsError(cause)?.code ?? ''];
    throw why === undefined ? cause : new NatsRefused(why, { cause });
  });
  void logStatus(connection, settings, log);
  return connection;
}

const repeatRefusalMs = 60_000;
const moveWithinMs = 5_000;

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

/** Moves to the next node, and says whether one took the client in time. */
export async function reconnected(connection: NatsConnection): Promise<boolean> {
  const statuses = connection.status() as AsyncIterable<Status> & { stop(): void };
  const timer = setTimeout(() => statuses.stop(), moveWithinMs);
  try {
    await connection.reconnect();
    for await (const { type } of statuses) if (type === Events.Reconnect) return true;
    return false;
  } finally {
    clearTimeout(timer);
  }
}
