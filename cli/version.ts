import { createRequire } from 'node:module';

export const { version } = createRequire(import.meta.url)('rollcall/package.json') as { version: string };
