import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { programs, type ProgramName } from './catalog.js';
import { findOnPath } from './executable.js';
import { FetchError, runTool, type FetchContext, type Offer, type Source } from './source.js';

/** Leaves the package's file in the context's folder. */
type Download = (aptGet: string, name: string, context: FetchContext) => Promise<void>;

/** Downloads with package lists of its own, which needs no root and leaves the system's lists alone. */
async function withOwnLists(aptGet: string, name: string, context: FetchContext, more: string[] = []): Promise<void> {
  const { dir } = context;
  await mkdir(join(dir, 'lists', 'partial'), { recursive: true });
  await mkdir(join(dir, 'cache', 'archives', 'partial'), { recursive: true });
  const settings = [`Dir::State::Lists=${dir}/lists`, `Dir::Cache=${dir}/cache`, 'Acquire::Languages=none', ...more];
  // The system's hooks act on the system's own lists and caches.
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
  await writeFile(join(dir, 'apt.conf'), hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));
  const options = ['-c', join(dir, 'apt.conf'), ...settings.flatMap((setting) => ['-o', setting])];
  // One broken repository fails the update but spoils no other. The download says whether it mattered.
  const updateError = await runTool(aptGet, [...options, 'update'], context).catch((error: Error) => error);
  await runTool(aptGet, [...options, 'download', name], context).catch((error: unknown) => {
    throw updateError ?? error;
  });
}

/** The system's lists may be missing, or name a version that the mirror no longer has. */
const fromThisRelease: Download = (aptGet, name, context) =>
  runTool(aptGet, ['download', name], context).catch(() => withOwnLists(aptGet, name, context));

/** From the mirror that the system uses. A Go program from there needs only the C library. */
const fromUnstable: Download = async (aptGet, name, context) => {
  const args = ['indextargets', '--no-release-info', '--format', '$(REPO_URI)'];
  const { stdout } = await promisify(execFile)(aptGet, args, { env: context.env });
  const mirror = /^\S+\/debian\/$/m.exec(stdout)?.[0];
  if (mirror === undefined) throw new FetchError('apt uses no mirror of Debian');
  const list = join(context.dir, 'unstable.list');
  await writeFile(list, `deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror} unstable main\n`);
  await withOwnLists(aptGet, name, context, [`Dir::Etc::SourceList=${list}`, 'Dir::Etc::SourceParts=-']);
};

function offer(program: ProgramName, shared: FetchContext, download: Download): Offer[] {
  const deb = programs[program].debian;
  if (deb === undefined || shared.system.os !== 'linux') return [];
  const [aptGet, dpkg] = [findOnPath('apt-get', shared.env), findOnPath('dpkg', shared.env)];
  if (aptGet === undefined || dpkg === undefined) throw new FetchError('needs apt-get and dpkg on PATH');

  const fetch = async (): Promise<string> => {
    const context = { ...shared, dir: await mkdtemp(join(shared.dir, 'package-')) };
    await download(aptGet, deb.name, context);
    const archive = (await readdir(context.dir)).find((file) => file.endsWith('.deb'));
    if (archive === undefined) throw new FetchError(`apt-get downloaded no file for ${deb.name}`);
    await runTool(dpkg, ['-x', archive, 'root'], context);
    return join(context.dir, 'root', deb.folder);
  };
  return [{ label: deb.name, fetch }];
}

/** The system's own package, or that of Debian's unstable suite where the system's lags. */
export const debian: Source = {
  name: 'Debian',
  offers: (program, context) =>
    offer(program, context, programs[program].debian?.lags ? fromUnstable : fromThisRelease),
};

/** The last resort for a program whose package lags. */
export const laggingDebian: Source = {
  name: "this system's packages",
  offers: (program, context) => (programs[program].debian?.lags ? offer(program, context, fromThisRelease) : []),
};
