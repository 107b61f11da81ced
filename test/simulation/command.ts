import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import type { TestContext } from 'vitest';
import type { Safeguard } from './safeguards.js';

export const built = (module: string) => join(import.meta.dirname, '../../dist', `${module}.js`);

const asModule = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;

/** Node's flags for loading one built module with a piece of it replaced. */
function cutting([module, piece, replacement]: Safeguard['cut']) {
  const hook = `
    const [target, piece, replacement] = ${JSON.stringify([pathToFileURL(built(module)).href, piece, replacement])};
    export async function load(url, context, next) {
      const loaded = await next(url, context);
      return url === target ? { ...loaded, source: String(loaded.source).replaceAll(piece, replacement) } : loaded;
    }`;
  return ['--import', asModule(`import { register } from 'node:module'; register(${JSON.stringify(asModule(hook))});`)];
}

/** Runs the built simulation, with a safeguard cut out if one is given. */
export function simulate({ onTestFinished }: TestContext, flags: string[], cut?: Safeguard['cut']) {
  const args = [...(cut ? cutting(cut) : []), built('simulation/main'), ...flags];
  const running = promisify(execFile)(process.execPath, args, { maxBuffer: 1 << 26 });
  onTestFinished(() => void running.child.kill());
  return running;
}
