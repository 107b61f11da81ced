import { Gauge, Registry } from 'prom-client';
import { credentialExpiries } from './expiry.js';

export type Series = Iterable<[labels: Record<string, string>, value: number]>;

/** A process's gauges. Each is worked out anew at each scrape, so that no series outlives its subject. */
export class Gauges {
  readonly registry = new Registry();

  gauge(name: string, help: string, labelNames: string[], read: () => Series | Promise<Series>): void {
    const gauge: Gauge = new Gauge({
      name: `rollcall_${name}`,
      help,
      labelNames,
      registers: [this.registry],
      async collect() {
        const series = await read();
        gauge.reset();
        for (const [labels, value] of series) gauge.set(labels, value);
      },
    });
  }

  /** A gauge with one series. True is 1. */
  single(name: string, help: string, read: () => number | boolean): void {
    this.gauge(name, help, [], () => [[{}, Number(read())]]);
  }

  credentialExpiry(settings: Parameters<typeof credentialExpiries>[0]): void {
    this.gauge('credential_expiry_timestamp_seconds', 'When a credential expires.', ['credential'], async () =>
      (await credentialExpiries(settings)).map(({ what, expiresAtMs }) => [{ credential: what }, expiresAtMs / 1000]),
    );
  }
}
