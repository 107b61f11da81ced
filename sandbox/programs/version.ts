import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { promisify } from 'node:util';
import { etcdEnvironment, programs, type ProgramName } from './catalog.js';

const TIMEOUT_MS = 60_000;

/** Why this build will not do, or undefined if it will. One that names no release, or 0.0, is taken on trust. */
export async function whyUnfit(name: ProgramName, path: string, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const { versionArgs, oldest } = programs[name];
  const options = { env: { ...env, ...etcdEnvironment, KUBECONFIG: devNull }, timeout: TIMEOUT_MS };
  try {
    const { stdout, stderr } = await promisify(execFile)(path, versionArgs, options);
    const version = /\d+\.\d+/.exec(stdout + stderr)?.[0] ?? '0.0';
    const tooOld = oldest && version !== '0.0' && version.localeCompare(oldest, 'en', { numeric: true }) < 0;
    return tooOld ? `is version ${version}, and ${oldest} or later is needed` : undefined;
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: string };
    return `does not run here (${(stderr?.trim() || message).split('\n')[0]})`;
  }
}
