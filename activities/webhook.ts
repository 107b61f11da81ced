import { createHmac } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { unescape } from 'node:querystring';
import type { Told } from './deliveries.js';

export interface Webhook {
  url: string;
  secretFile: string;
  platform: string;
}

const timeoutMs = 5_000;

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

/** The file is read each time, so that it can be rotated. Each of its lines is a secret, and each signs. */
export async function readSecrets(path: string): Promise<Buffer[]> {
  const lines = (await readFile(path, 'utf8')).split('\n').map((line) => line.trim());
  const secrets = lines
    .filter(Boolean)
    .map((line) => (line.startsWith('whsec_') ? Buffer.from(line.slice(6), 'base64') : Buffer.from(line)));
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
  // The URL may hold a secret, and errors go into workflow histories: no message may repeat it.
  const target = new URL(url);
  const basic = Buffer.from(`${unescape(target.username)}:${unescape(target.password)}`).toString('base64');
  const authorization: Record<string, string> = target.username ? { authorization: `Basic ${basic}` } : {};
  target.username = target.password = '';

  const response = await fetch(target, {
    method: 'POST',
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(timeoutMs),
    headers: {
      'content-type': 'application/cloudevents+json; charset=utf-8',
      'webhook-id': told.id,
      'webhook-timestamp': timestamp,
      'webhook-signature': signatures.join(' '),
      ...authorization,
    },
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`the webhook answered ${response.status}`);
}
