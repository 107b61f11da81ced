import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { type RequestOptions, request } from 'node:https';
import { livezOf, mayConnectTo } from '../domain/eviction/address.js';
import { replyTo } from '../domain/eviction/witnesses.js';
import type { Reply } from '../domain/liveness/standing.js';
import { limits } from '../domain/protocol/limits.js';
import { formatDuration } from '../domain/text/duration.js';

/** A cluster's API server, and the only authority that may vouch for it. */
export interface ApiServer {
  url: string;
  ca: string;
  token?: string;
  cert?: string;
  key?: string;
}

export type AskServer = (server: ApiServer) => Promise<Omit<Reply, 'id'>>;

/** The hub's own want of something says nothing about the cluster. */
const ownTrouble = ['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS'];

/** Asks for `/livez` once, follows no redirect and reads no body. Nothing that the server wrote is in the reply. */
export const askServer: AskServer = async ({ url, ca, token, cert, key }) => {
  const livez = livezOf(url);
  if ('refused' in livez) return { says: 'unasked', detail: livez.refused };
  const signal = AbortSignal.timeout(limits.questionMs);
  const options: RequestOptions & { allowPartialTrustChain: boolean } = {
    agent: false,
    ca,
    cert,
    key,
    allowPartialTrustChain: true,
    rejectUnauthorized: true,
    lookup: allowedLookup,
    headers: { 'user-agent': 'rollcall-hub', ...(token && { authorization: `Bearer ${token}` }) },
    signal,
  };

  let question: ReturnType<typeof request>;
  try {
    question = request(livez, options);
  } catch {
    return { says: 'unasked', detail: 'its credentials cannot be used' };
  }
  try {
    // A server that hangs up after the answer has still answered.
    question.on('error', () => undefined).end();
    const [{ statusCode = 0 }] = (await once(question, 'response', { signal })) as [IncomingMessage];
    return { says: replyTo(statusCode), detail: String(statusCode) };
  } catch (error) {
    const { code = 'no answer' } = error as NodeJS.ErrnoException;
    if (ownTrouble.includes(code)) throw error;
    return { says: 'none', detail: signal.aborted ? `none in ${formatDuration(limits.questionMs)}` : code };
  } finally {
    question.destroy();
  }
};

/** The connection is made to the very addresses that were checked. */
const allowedLookup: RequestOptions['lookup'] = (host, { all }, done) =>
  void lookup(host, { all: true }).then(
    (found) => {
      const allowed = found.filter(({ address }) => mayConnectTo(address));
      if (!allowed[0]) done(Object.assign(new Error(), { code: 'ADDRESS_NOT_ALLOWED' }), []);
      else done(null, all ? allowed : allowed[0].address, allowed[0].family);
    },
    (error: Error) => done(error, []),
  );
