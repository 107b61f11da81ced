import { probe } from '../../sandbox/servers/server.js';
import { growth, sum, totals } from './stats.js';

/** Prometheus series and their values. */
export class Scrape {
  constructor(private readonly series: Record<string, number>) {}

  static parse(text: string): Scrape {
    const lines = text.split('\n').filter((line) => /^\w/.test(line) && !line.includes('_bucket{'));
    const split = (line: string, at = line.lastIndexOf(' ')): [string, number] => [
      line.slice(0, at),
      Number(line.slice(at + 1)),
    ];
    return new Scrape(Object.fromEntries(lines.map((line) => split(line))));
  }

  /** A server under load may miss many requests, and a failure here loses a whole window. */
  static async of(url: string, attempts = 12): Promise<Scrape> {
    try {
      return Scrape.parse(await probe(url));
    } catch (error) {
      if (attempts <= 1) throw error;
      return Scrape.of(url, attempts - 1);
    }
  }

  since(before: Scrape): Scrape {
    return new Scrape(growth(before.series, this.series));
  }

  total(metric: string): number {
    return sum(this.named(metric).map(([, value]) => value));
  }

  by(metric: string, label: string): Record<string, number> {
    const pattern = new RegExp(`[{,]${label}="([^"]*)"`);
    return totals(this.named(metric).map(([key, value]) => [pattern.exec(key)?.[1] ?? '', value]));
  }

  private named(metric: string): [string, number][] {
    return Object.entries(this.series).filter(([key]) => key === metric || key.startsWith(`${metric}{`));
  }
}
