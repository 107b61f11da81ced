// One sender that will not slow down. It writes the protocol itself, since a client library would cost more than the hub.
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { inboxPrefix, prefixes } from '../../domain/protocol/names.js';
import { LOOPBACK } from '../../sandbox/ports.js';
import { serve } from '../child.js';

export interface Flood {
  /** Of a NATS server on loopback. */
  port: number;
  kind: 'beat' | 'ask' | 'nodes' | 'inventory';
  cluster: string;
  perSecond: number;
  forMs: number;
}

const tickMs = 10;
let stopped = false;

const flooder = {
  /** Resolves with the messages a second that the server took off the wire. */
  async flood({ port, kind, cluster, perSecond, forMs }: Flood): Promise<number> {
    const socket = connect(port, LOOPBACK).on('error', () => undefined);
    await once(socket.resume(), 'connect');
    socket.write('CONNECT {"verbose":false}\r\n');
    const reply = kind === 'ask' ? ` ${inboxPrefix(cluster)}.flood` : '';
    const perTick = Math.ceil((perSecond * tickMs) / 1000);
    const chunk = Buffer.from(`PUB ${prefixes[kind]}${cluster}${reply} 2\r\n{}\r\n`.repeat(perTick));

    const startMs = performance.now();
    const spentMs = (): number => performance.now() - startMs;
    let ticks = 0;
    for (stopped = false; !stopped && spentMs() < forMs && !socket.destroyed; await sleep(tickMs)) {
      for (; ticks < spentMs() / tickMs && socket.writableLength < 4 * 1024 * 1024; ticks++) socket.write(chunk);
    }
    const sent = (ticks - socket.writableLength / chunk.length) * perTick;
    socket.destroy();
    return (1000 * sent) / spentMs();
  },

  stop(): void {
    stopped = true;
  },
};

export type Flooder = typeof flooder;
serve(flooder);
