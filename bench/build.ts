import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { cleanEnvironment } from '../sandbox/process.js';

/** A built checkout, whose hub, commands and agent are measured. */
export class Build {
  static readonly own = new Build('this', fileURLToPath(new URL('../..', import.meta.url)));
  readonly main: string;

  constructor(
    readonly name: 'this' | 'beside',
    readonly dir: string,
  ) {
    this.main = join(dir, 'dist/cli/main.js');
  }

  check(): void {
    if (!existsSync(this.main)) throw new Error(`${this.dir} is not a built checkout: it has no dist/cli/main.js`);
  }

  /** What the command prints. */
  async run(args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
    const options = { env: { ...cleanEnvironment(process.env), ...env }, timeout: 300_000, maxBuffer: 2 ** 29 };
    return (await promisify(execFile)(process.execPath, [this.main, ...args], options)).stdout;
  }

  async hasCommand(name: string): Promise<boolean> {
    return (await this.run(['--help'])).includes(`\n  ${name} `);
  }
}
