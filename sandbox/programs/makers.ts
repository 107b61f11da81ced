import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdtemp, readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { ProgramName } from './catalog.js';
import { publishedDigest } from './checksums.js';
import { download } from './download.js';
import { releasesOf, type Release } from './releases.js';
import { FetchError, runTool, type FetchContext, type Source } from './source.js';

export interface MakersOptions {
  /** Serves `https://HOST/PATH` as `<mirror>/HOST/PATH`. */
  mirror?: string;
  stallTimeoutMs?: number;
  progressEveryMs?: number;
}

async function digestOf(path: string, algorithm: string): Promise<string> {
  const hash = createHash(algorithm);
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(0);

async function fetchRelease(
  program: ProgramName,
  release: Release,
  shared: FetchContext,
  { mirror, stallTimeoutMs = 60_000, progressEveryMs = 5000 }: MakersOptions,
): Promise<string> {
  const dir = await mkdtemp(join(shared.dir, 'release-'));
  const address = (url: string): string =>
    mirror ? `${mirror.replace(/\/+$/, '')}/${url.slice('https://'.length)}` : url;
  const fileName = posix.basename(release.url);

  const checksums = join(dir, 'checksums');
  await download(address(release.checksumUrl), checksums, { stallTimeoutMs });
  const expected = publishedDigest(await readFile(checksums, 'utf8'), fileName);
  if (expected === undefined) throw new FetchError(`${address(release.checksumUrl)} has no checksum for ${fileName}`);

  const file = join(dir, release.folder === undefined ? program : fileName);
  let reportedAt = performance.now();
  const onBytes = (received: number, total: number | undefined): void => {
    if (performance.now() - reportedAt < progressEveryMs) return;
    reportedAt = performance.now();
    shared.onProgress(`Fetching ${release.label}: ${megabytes(received)}${total ? ` of ${megabytes(total)}` : ''} MB`);
  };
  await download(address(release.url), file, { stallTimeoutMs, onBytes });
  const actual = await digestOf(file, release.algorithm);
  if (actual !== expected) {
    throw new FetchError(`${fileName} does not match its published checksum (expected ${expected}, got ${actual})`);
  }

  if (release.folder === undefined) return dir;
  await runTool('tar', ['--no-same-owner', '-xzf', file], { ...shared, dir });
  return join(dir, release.folder);
}

/** The makers' own releases. Nothing is unpacked or run before it matches their checksum file. */
export function makersReleases(options: MakersOptions = {}): Source {
  return {
    name: "the makers' releases",
    offers: (program, context) =>
      releasesOf(program, context.system).map((release) => ({
        label: release.label,
        fetch: () => fetchRelease(program, release, context, options),
      })),
  };
}
