import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { programs } from './catalog.js';
import { findOnPath, isExecutable } from './executable.js';
import { FetchError, runTool, type Source } from './source.js';

/** These tools are often shell functions, whose set-up leaves the real program's path in a variable. */
function findInstaller(env: NodeJS.ProcessEnv): string | undefined {
  const onPath = ['micromamba', 'mamba', 'conda'].map((name) => findOnPath(name, env));
  return [...onPath, env.MAMBA_EXE, env.CONDA_EXE].find((path) => path !== undefined && isExecutable(path));
}

export const condaForge: Source = {
  name: 'conda-forge',
  offers(program, context) {
    const spec = programs[program].conda;
    if (spec === undefined) return [];
    const installer = findInstaller(context.env);
    if (installer === undefined) throw new FetchError('needs micromamba, mamba or conda on PATH');

    const fetch = async (): Promise<string> => {
      const { dir } = context;
      const prefix = join(await mkdtemp(join(dir, 'package-')), 'prefix');
      // A package cache of its own, so that an interrupted fill cannot damage the user's.
      const env = { ...context.env, CONDA_PKGS_DIRS: join(dir, 'pkgs'), CONDA_REGISTER_ENVS: 'false' };
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      const args = ['create', '--yes', '--quiet', '--no-deps', '--prefix', prefix, ...channel, spec];
      await runTool(installer, args, { ...context, env });
      return join(prefix, 'bin');
    };
    return [{ label: spec, fetch }];
  },
};
