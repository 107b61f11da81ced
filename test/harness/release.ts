import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const checkout = fileURLToPath(new URL('../..', import.meta.url));

/** Builds a commit of this repository in `dir`, and gives the path of its command. A shallow clone may lack it. */
export async function buildRelease(commit: string, dir: string) {
  const run = (command: string, ...args: string[]) => promisify(execFile)(command, args, { cwd: dir });
  await run('git', '-C', checkout, 'archive', `--output=${dir}/source.tar`, commit);
  await run('tar', '-xf', 'source.tar');
  await run('npm', 'ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit');
  await run('npm', 'run', 'build');
  return `${dir}/dist/cli/main.js`;
}
