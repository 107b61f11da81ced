import { once } from 'node:events';
import { connect, createSecureServer, type Http2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Identity } from './pki.js';

const unauthenticated = '16';

/** Stands before Temporal's dev server, which has no TLS, and admits one client certificate with one API key. */
export async function startTerminator(address: string, server: Identity, clientsOf: Identity) {
  const sessions = new Set<Http2Session>();
  const upstream = connect(`http://${address}`).on('error', () => undefined);
  const admitted = { client: '', apiKey: '' };
  const front = createSecureServer({ cert: server.cert, key: server.key, ca: clientsOf.cert, requestCert: true });

  front.on('session', (session) => {
    sessions.add(session.on('close', () => sessions.delete(session)));
    const client = (session.socket as TLSSocket).getPeerCertificate().subject.CN;
    session.on('stream', (call, headers) => {
      call.on('error', () => undefined);
      if (client !== admitted.client || headers.authorization !== `Bearer ${admitted.apiKey}`) {
        const refusal = {
          'content-type': 'application/grpc',
          'grpc-status': unauthenticated,
          'grpc-message': 'refused',
        };
        return call.respond(refusal, { endStream: true });
      }
      const onward = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => call.destroy());
      let trailers = {};
      onward.on('trailers', (received) => (trailers = received));
      onward.on('response', (response) => {
        if (call.destroyed) return;
        if (response['grpc-status']) return call.respond(response, { endStream: true });
        call.respond(response, { waitForTrailers: true });
        onward.pipe(call.on('wantTrailers', () => call.sendTrailers(trailers)));
      });
      call.on('close', () => onward.close(8)).pipe(onward);
    });
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');

  const dropAll = () => sessions.forEach((session) => session.destroy());
  return {
    address: `127.0.0.1:${(front.address() as AddressInfo).port}`,
    /** Whoever was admitted before is cut off. */
    admit(client: string, apiKey: string) {
      Object.assign(admitted, { client, apiKey });
      dropAll();
    },
    stop() {
      dropAll();
      upstream.destroy();
      front.close();
    },
  };
}
