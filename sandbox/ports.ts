import { randomInt } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { ProcessStartError } from './process.js';

export const LOOPBACK = '127.0.0.1';

const LOWEST_PORT = 12_000;
const HIGHEST_PORT = 65_535;
const FEWEST_CANDIDATES = 1000;
const PICK_ATTEMPTS = 200;
const START_ATTEMPTS = 5;

const reservations = new Map<number, Socket>();

/** The ports that the kernel gives to outgoing connections. One of those could take a stopped server's port. */
export function ephemeralRange(): [low: number, high: number] {
  try {
    const [low, high] = readFileSync('/proc/sys/net/ipv4/ip_local_port_range', 'utf8').trim().split(/\s+/);
    return [Number(low), Number(high)];
  } catch {
    return [49_152, HIGHEST_PORT];
  }
}

function randomPort(): number {
  const [low, high] = ephemeralRange();
  if (low - LOWEST_PORT >= FEWEST_CANDIDATES) return randomInt(LOWEST_PORT, low);
  if (HIGHEST_PORT - high >= FEWEST_CANDIDATES) return randomInt(high + 1, HIGHEST_PORT + 1);
  return randomInt(LOWEST_PORT, HIGHEST_PORT + 1);
}

/** Holds the UDP port of the same number, which keeps other sandboxes off it even while its server is down. */
async function tryToReserve(port: number): Promise<boolean> {
  const marker = createSocket('udp4').unref();
  try {
    await once(marker.bind({ port, address: LOOPBACK, exclusive: true }), 'listening');
    const probe = createServer().listen({ port, host: LOOPBACK, exclusive: true });
    await once(probe, 'listening');
    probe.on('connection', (socket) => socket.destroy());
    await once(probe.close(), 'close');
    reservations.set(port, marker);
    return true;
  } catch {
    marker.close();
    return false;
  }
}

/** A free loopback port, the preferred one if possible. It stays reserved until `releasePorts` or this process ends. */
export async function freePort(preferred?: number): Promise<number> {
  if (preferred && (await tryToReserve(preferred))) return preferred;
  for (let attempt = 0; attempt < PICK_ATTEMPTS; attempt++) {
    const port = randomPort();
    if (await tryToReserve(port)) return port;
  }
  throw new Error(`Found no free port on ${LOOPBACK} in ${PICK_ATTEMPTS} tries`);
}

export function releasePorts(ports: Iterable<number>): void {
  for (const port of ports) {
    reservations.get(port)?.close();
    reservations.delete(port);
  }
}

export interface Ports {
  take: (preferred?: number) => Promise<number>;
  release: () => void;
}

/** Runs `start`, and runs it again with new ports if another program took one before the server could. */
export async function withFreePorts<T>(start: (ports: Ports) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    const taken: number[] = [];
    const ports: Ports = {
      async take(preferred) {
        const port = await freePort(attempt === 1 ? preferred : undefined);
        taken.push(port);
        return port;
      },
      release: () => releasePorts(taken.splice(0)),
    };
    try {
      return await start(ports);
    } catch (error) {
      ports.release();
      const portWasTaken =
        error instanceof ProcessStartError && /address already in use|EADDRINUSE/i.test(error.logTail);
      if (!portWasTaken || attempt === START_ATTEMPTS) throw error;
    }
  }
}
