import { readFileSync } from 'node:fs';
import { connect, type ConnectionOptions, credsAuthenticator, Events, type NatsConnection } from 'nats';
import type { Logger } from './log.js';

export interface NatsSettings {
  /** One URL, or several with commas between. */
  natsUrl: string;
  natsCreds?: string;
}

/** The servers without their user and password, fit for a log. */
export const natsServers = ({ natsUrl }: NatsSettings): string[] =>
  natsUrl.split(',').map((url) => url.trim().replace(/^(\w+:\/\/)?.*@/, '$1'));

function credentials({ natsUrl, natsCreds }: NatsSettings): ConnectionOptions {
  // Read at each connect, so that a rotated file is picked up.
  if (natsCreds) return { authenticator: credsAuthenticator(() => readFileSync(natsCreds)) };
  const userInfo = /^(?:\w+:\/\/)?([^,]*)@/.exec(natsUrl.trim())?.[1];
  if (userInfo === undefined) return {};
  const [user = '', ...pass] = userInfo.split(':').map(decodeURIComponent);
  return pass.length > 0 ? { user, pass: pass.join(':') } : { token: user };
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
    ...credentials(settings),
    ...options,
  });
  void logStatus(connection, log);
  return connection;
}

async function logStatus(connection: NatsConnection, log: Logger): Promise<void> {
  for await (const { type, data, permissionContext } of connection.status()) {
    if (type === Events.Disconnect) log.warn({ server: data }, 'lost the connection to NATS');
    else if (type === Events.Reconnect) log.info({ server: data }, 'reconnected to NATS');
    else if (type === Events.Error) log.error({ refusal: data, ...permissionContext }, 'NATS refused this client');
  }
}

/** Calls `listener` each time that the connection comes back. */
export function onReconnect(connection: NatsConnection, listener: () => void): void {
  void (async () => {
    for await (const { type } of connection.status()) if (type === Events.Reconnect) listener();
  })();
}
