import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { unescape } from 'node:querystring';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { proxyFor, throughProxy } from '../clients/proxy.js';
import { retryAfterMs } from '../clients/retry-after.js';
import { DeliveryRefused, type Told } from './deliveries.js';

export interface Webhook {
  url: string;
  secretFile: string;
  platform: string;
}

const timeoutMs = 5_000;
const maxRetryAfterMs = 3_600_000;
const base64 = /^[A-Za-z0-9+/]{2,}={0,2}$/;

function cloudEvent({ id, kind, atMs, ...data }: Told, platform: string): object {
  return {
    specversion: '1.0',
    id,
    source: `/rollcall/${platform}`,
    type: `dev.rollcall.${'incident' in data ? 'incident' : 'cluster'}.${kind}`,
    subject: 'incident' in data ? data.incident : data.cluster,
    time: new Date(atMs).toISOString(),
    datacontenttype: 'application/json',
    data,
  };
}

/** The Standard Webhooks libraries decode a secret even without its prefix, so a line that could be either signs as both. */
function keysOf(line: string): Buffer[] {
  if (line.startsWith('whsec_')) return [Buffer.from(line.slice(6), 'base64')];
  return base64.test(line) ? [Buffer.from(line), Buffer.from(line, 'base64')] : [Buffer.from(line)];
}

/** The file is read each time, so that it can be rotated. Each of its lines is a secret, and each signs. */
export async function readSecrets(path: string): Promise<Buffer[]> {
  const lines = legacyHookDecode(await readFile(path))
    .split('\n')
    .map((line) => line.trim());
  const secrets = lines.filter(Boolean).flatMap(keysOf);
  if (secrets.length === 0) throw new Error(`the webhook's secret file ${path} is empty`);
  return secrets;
}

/** Posts a transition, or an incident's opening or close, as a structured CloudEvent, signed by the Standard Webhooks scheme. */
export async function sendWebhook({ url, secretFile, platform }: Webhook, told: Told): Promise<void> {
  const body = JSON.stringify(cloudEvent(told, platform));
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signatures = (await readSecrets(secretFile)).map(
    (secret) => `v1,${createHmac('sha256', secret).update(`${told.id}.${timestamp}.${body}`).digest('base64')}`,
  );
  const { statusCode: status = 0, headers } = await post(url, body, {
    'content-type': 'application/cloudevents+json; charset=utf-8',
    'webhook-id': told.id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatures.join(' '),
  });
  if (status >= 200 && status <= 299) return;
  const refusal = `the webhook answered ${status}`;
  if (status === 410) throw new DeliveryRefused(refusal, 'never');
  const waitMs = retryAfterMs(headers['retry-after']);
  throw new DeliveryRefused(refusal, waitMs ? { afterMs: Math.min(waitMs, maxRetryAfterMs) } : undefined);
}

/** It follows no redirect. The URL may hold a secret, and errors go into workflow histories: no message may repeat it. */
async function post(url: string, body: string, headers: OutgoingHttpHeaders): Promise<IncomingMessage> {
  const target = new URL(url);
  const auth = target.username ? `${unescape(target.username)}:${unescape(target.password)}` : undefined;
  target.username = target.password = '';
  const proxy = proxyFor(target);
  const signal = AbortSignal.timeout(timeoutMs);
  const request = (target.protocol === 'http:' ? http : https).request(target, {
    method: 'POST',
    auth,
    signal,
    headers: { ...headers, 'user-agent': 'rollcall', 'content-length': Buffer.byteLength(body) },
    ...(proxy && (await throughProxy(target, proxy))),
  });
  // With the signal here too, a proxy that never opens its tunnel cannot outlast the time limit.
  const answered = once(request.on('error', () => undefined).end(body), 'response', { signal });
  const [response] = (await answered.catch((error: unknown) => {
    throw signal.aborted ? new Error(`the webhook did not answer within ${timeoutMs / 1000}s`) : error;
  })) as [IncomingMessage];
  return response.on('error', () => undefined).resume();
}
