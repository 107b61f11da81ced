import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { store, withFillLock } from './cache.js';
import type { ProgramName } from './catalog.js';
import { isExecutable } from './executable.js';
import { FetchError, type FetchContext, type Offer, type Source } from './source.js';
import type { System } from './system.js';
import { whyUnfit } from './version.js';

export interface FillOptions {
  cache: string;
  env: NodeJS.ProcessEnv;
  system: System;
  sources: readonly Source[];
  onProgress: (message: string) => void;
}

/** For each program that is still missing, why each source failed. Empty where no source has a build. */
export type Failures = Map<ProgramName, string[]>;

async function fillFrom(source: Source, failures: Failures, dir: string, options: FillOptions): Promise<void> {
  const { cache, env, system, onProgress } = options;
  const context: FetchContext = { dir, env, system, onProgress };
  const downloads = new Map<string, Promise<string>>();

  async function install(name: ProgramName, offer: Offer): Promise<void> {
    if (!downloads.has(offer.label)) onProgress(`Fetching ${offer.label} from ${source.name}`);
    const download = downloads.get(offer.label) ?? offer.fetch();
    downloads.set(offer.label, download);
    const file = join(await download, name);
    if (!existsSync(file)) throw new FetchError(`${offer.label} does not hold ${name}`);
    await store(file, join(cache, name), async (staged) => {
      const problem = await whyUnfit(name, staged, env);
      if (problem !== undefined) throw new FetchError(`the ${name} in ${offer.label} ${problem}`);
    });
  }

  for (const [name, reasons] of failures) {
    const note = (error: unknown): void => void reasons.push(`${source.name}: ${(error as Error).message}`);
    let offers: Offer[] = [];
    try {
      offers = source.offers(name, context);
    } catch (error) {
      note(error);
    }
    for (const offer of offers) {
      try {
        await install(name, offer);
        failures.delete(name);
        break;
      } catch (error) {
        note(error);
        onProgress(`Could not get ${name} from ${reasons.at(-1)}`);
      }
    }
  }
}

/** Puts each program into the cache from the first source that can supply it. */
export async function fillCache(names: readonly ProgramName[], options: FillOptions): Promise<Failures> {
  const { cache, sources, onProgress } = options;
  const onWait = (): void => onProgress(`Waiting for another process that is filling ${cache}`);
  return withFillLock(cache, onWait, async (scratch) => {
    const missing = names.filter((name) => !isExecutable(join(cache, name)));
    const failures: Failures = new Map(missing.map((name) => [name, []]));
    for (const source of sources) await fillFrom(source, failures, await mkdtemp(join(scratch, 'source-')), options);
    return failures;
  });
}
