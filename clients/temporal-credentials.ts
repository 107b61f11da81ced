import { unescape } from 'node:querystring';
import { isDeepStrictEqual } from 'node:util';
import type { TLSConfig } from '@temporalio/client';
import { proxyFor } from './proxy.js';
import { findSecret, readTls } from './secrets.js';
import { Misconfigured } from './waiting.js';

export interface TemporalSettings {
  temporalAddress: string;
  temporalNamespace: string;
  /** Unset, it is on if any of the settings below is given. */
  temporalTls?: boolean;
  temporalCa?: string;
  temporalCert?: string;
  temporalKey?: string;
  temporalServerName?: string;
  temporalApiKey?: string;
  temporalApiKeyFile?: string;
}

export interface TemporalConnectionOptions {
  address: string;
  tls: TLSConfig | false;
  apiKey?: string;
  metadata?: Record<string, string>;
  proxy?: { type: 'http-connect'; targetHost: string; basicAuth?: { username: string; password: string } };
}

/** gRPC quotes a header that it cannot send, so a key is checked before it gets there. */
export const apiKeyPattern = /^[\x21-\x7e]+$/;

export function readApiKey({ temporalApiKey, temporalApiKeyFile }: Partial<TemporalSettings>): string | undefined {
  if (temporalApiKeyFile === undefined) return temporalApiKey;
  if (temporalApiKey !== undefined)
    throw new Misconfigured('temporalApiKey and temporalApiKeyFile are both set. Set one of them.');
  return findSecret('temporalApiKeyFile', temporalApiKeyFile, 'one key and nothing else', apiKeyPattern);
}

/** What both the client's connection and the worker's are opened with, as the files are now. */
export function temporalConnectionOptions(settings: TemporalSettings): TemporalConnectionOptions {
  const { temporalAddress: address, temporalTls, temporalServerName: serverNameOverride } = settings;
  const files = { ca: settings.temporalCa, cert: settings.temporalCert, key: settings.temporalKey };
  const { ca, cert, key } = readTls('temporal', files);
  const apiKey = readApiKey(settings);
  const needsTls = Boolean(ca ?? cert ?? serverNameOverride);
  if (needsTls && temporalTls === false)
    throw new Misconfigured('temporalTls is false, yet a certificate or a server name for Temporal is set.');

  const tls = {
    serverNameOverride,
    serverRootCACertificate: ca === undefined ? undefined : Buffer.from(ca),
    clientCertPair: cert && key ? { crt: Buffer.from(cert), key: Buffer.from(key) } : undefined,
  };
  return {
    address,
    proxy: temporalProxy(address),
    tls: (temporalTls ?? (needsTls || apiKey !== undefined)) && tls,
    // Temporal Cloud routes a call that carries an API key by this header.
    ...(apiKey !== undefined && { apiKey, metadata: { 'temporal-namespace': settings.temporalNamespace } }),
  };
}

export const withPort = (address: string): string => (/:\d+$/.test(address) ? address : `${address}:7233`);

/** gRPC goes by HTTPS_PROXY, with TLS or without. */
function temporalProxy(address: string): TemporalConnectionOptions['proxy'] {
  const url = URL.parse(`https://${withPort(address)}`);
  const proxy = url && proxyFor(url);
  if (!proxy) return undefined;
  if (proxy.protocol !== 'http:')
    throw new Misconfigured(
      `Temporal can use only an http:// proxy. Change HTTPS_PROXY, or add ${url.hostname} to NO_PROXY.`,
    );
  const basicAuth = { username: unescape(proxy.username), password: unescape(proxy.password) };
  return {
    type: 'http-connect',
    targetHost: `${proxy.hostname}:${proxy.port || 80}`,
    ...(proxy.username && { basicAuth }),
  };
}

const rotationCheckMs = 2_000;

/**
 * Calls `reopen` when the files no longer match `opened`, and again later if that fails, as it may while a rotation is
 * half done. Returns the function that stops it.
 */
export function followRotation(
  settings: TemporalSettings,
  opened: TemporalConnectionOptions,
  reopen: (options: TemporalConnectionOptions) => Promise<void>,
  onFailure: (error: unknown) => void = () => undefined,
): () => Promise<void> {
  let checking: Promise<void> | undefined;
  let failing = false;
  async function check(): Promise<void> {
    try {
      const options = temporalConnectionOptions(settings);
      if (!isDeepStrictEqual(options, opened)) await reopen(options);
      opened = options;
      failing = false;
    } catch (error) {
      if (!failing) onFailure(error);
      failing = true;
    }
  }
  const timer = setInterval(() => void (checking ??= check().finally(() => (checking = undefined))), rotationCheckMs);
  timer.unref();
  return async () => {
    clearInterval(timer);
    await checking;
  };
}
