import { posix } from 'node:path';

/** A file's digest, from the output of `sha256sum` or `sha512sum`, or from a file that holds one digest alone. */
export function publishedDigest(checksums: string, fileName: string): string | undefined {
  const lines = checksums.trim().split('\n');
  for (const line of lines) {
    const [, digest, name] = /^([0-9a-f]{64}|[0-9a-f]{128})(?:\s+\*?(.+))?$/i.exec(line.trim()) ?? [];
    const matches = name === undefined ? lines.length === 1 : posix.basename(name) === fileName;
    if (digest !== undefined && matches) return digest.toLowerCase();
  }
  return undefined;
}
