import { mkdir, mkdtemp, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { programs } from './catalog.js';
import { findOnPath } from './executable.js';
import { FetchError, runTool, type FetchContext, type Source } from './source.js';

/** Options that give apt package lists of its own, which needs no root and leaves the system's lists alone. */
async function privateLists(dir: string): Promise<string[]> {
  await mkdir(join(dir, 'lists', 'partial'), { recursive: true });
  await mkdir(join(dir, 'cache', 'archives', 'partial'), { recursive: true });
  const settings = [`Dir::State::Lists=${dir}/lists`, `Dir::Cache=${dir}/cache`, 'Acquire::Languages=none'];
  // The system's hooks act on the system's own lists and caches.
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
  await writeFile(join(dir, 'apt.conf'), hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));
  return ['-c', join(dir, 'apt.conf'), ...settings.flatMap((setting) => ['-o', setting])];
}

async function unpack(name: string, aptGet: string, dpkg: string, shared: FetchContext): Promise<string> {
  const context = { ...shared, dir: await mkdtemp(join(shared.dir, 'package-')) };
  try {
    await runTool(aptGet, ['download', name], context);
  } catch {
    // The system's lists are missing, or name a version that the mirror no longer has.
    const options = await privateLists(shared.dir);
    // One broken repository fails the update but spoils no other. The download says whether it mattered.
    const updateError = await runTool(aptGet, [...options, 'update'], context).catch((error: Error) => error);
    await runTool(aptGet, [...options, 'download', name], context).catch((error: unknown) => {
      throw updateError ?? error;
    });
  }
  const archive = (await readdir(context.dir)).find((file) => file.endsWith('.deb'));
  if (archive === undefined) throw new FetchError(`apt-get downloaded no file for ${name}`);
  await runTool(dpkg, ['-x', archive, 'root'], context);
  return join(context.dir, 'root');
}

export const debian: Source = {
  name: 'Debian',
  offers(program, context) {
    const deb = programs[program].debian;
    if (deb === undefined || context.system.os !== 'linux') return [];
    const [aptGet, dpkg] = [findOnPath('apt-get', context.env), findOnPath('dpkg', context.env)];
    if (aptGet === undefined || dpkg === undefined) throw new FetchError('needs apt-get and dpkg on PATH');
    return [{ label: deb.name, fetch: async () => join(await unpack(deb.name, aptGet, dpkg, context), deb.folder) }];
  },
};
