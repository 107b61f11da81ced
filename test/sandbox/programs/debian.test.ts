import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findOnPath } from '../../../sandbox/programs/executable.js';
import { findPrograms } from '../../../sandbox/programs/find.js';
import { bareMachine, digest, outputOf, printing, script, writeProgram } from './fixtures.js';

/** The real apt and dpkg, set up with no package lists and one local repository. */
async function debianMachine(version: string) {
  const machine = await bareMachine(['apt-get', 'dpkg', 'dpkg-deb', 'tar', 'gzip', 'rm']);
  const { dir, env, site } = machine;
  const control = `Package: nats-server\nVersion: ${version}\nArchitecture: all\nMaintainer: test\nDescription: test\n`;
  writeProgram(join(dir, 'deb/usr/sbin/nats-server'), printing(`nats-server: v${version}`));
  writeProgram(join(dir, 'deb/DEBIAN/postinst'), script(`: > '${dir}/installed'`));
  writeFileSync(join(dir, 'deb/DEBIAN/control'), control);
  execFileSync('dpkg-deb', ['--nocheck', '-Zgzip', '--build', 'deb', 'nats.deb'], { cwd: dir, stdio: 'pipe' });
  const deb = readFileSync(join(dir, 'nats.deb'));
  site.files.set('nats.deb', deb);
  site.files.set('Packages', `${control}Filename: nats.deb\nSize: ${deb.length}\nSHA256: ${digest(deb)}\n`);

  for (const folder of ['etc/apt/apt.conf.d', 'var/lib/apt/lists']) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(join(dir, 'etc/apt/sources.list'), `deb [trusted=yes] ${site.url}/ ./\n`);
  writeFileSync(join(dir, 'status'), '');
  env.APT_CONFIG = join(dir, 'apt.conf');
  const hook = `APT::Update::Post-Invoke { ": > '${dir}/hook-ran'"; };`;
  writeFileSync(env.APT_CONFIG, `Dir "${dir}/";\nDir::State::status "${dir}/status";\n${hook}\n`);
  return machine;
}

describe.runIf(findOnPath('apt-get', process.env) && findOnPath('dpkg-deb', process.env))('with no apt lists', () => {
  test('unpacks the package, and changes nothing on the system', async () => {
    const { dir, options, cached } = await debianMachine('2.9.10');
    expect(outputOf((await findPrograms(['nats-server'], options))['nats-server'])).toBe('nats-server: v2.9.10');
    expect(cached()).toEqual(['nats-server']);
    expect(readdirSync(join(dir, 'var/lib/apt/lists'))).toEqual([]);
    expect(['installed', 'hook-ran'].filter((file) => existsSync(join(dir, file)))).toEqual([]);
  });

  test('passes over a package that is too old', async () => {
    const { options } = await debianMachine('2.1.0');
    await expect(findPrograms(['nats-server'], options)).rejects.toThrow(
      /Debian: .* is version 2.1, and 2.9 or later is needed\n {2}the makers' releases: /,
    );
  });
});
