import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findOnPath } from '../../../sandbox/programs/executable.js';
import { findPrograms } from '../../../sandbox/programs/find.js';
import { bareMachine, digest, outputOf, printing, script, writeProgram } from './fixtures.js';

/** The real apt and dpkg, set up with no package lists and one local mirror, which has these versions in its suites. */
async function debianMachine(suites: { stable: string; unstable?: string }) {
  const machine = await bareMachine(['apt-get', 'dpkg', 'dpkg-deb', 'tar', 'gzip', 'rm']);
  const { dir, env, site } = machine;
  for (const [suite, version] of Object.entries(suites)) {
    const control = `Package: nats-server\nVersion: ${version}\nArchitecture: all\nMaintainer: test\nDescription: test\n`;
    writeProgram(join(dir, 'deb/usr/sbin/nats-server'), printing(`nats-server: v${version}`));
    writeProgram(join(dir, 'deb/DEBIAN/postinst'), script(`: > '${dir}/installed'`));
    writeFileSync(join(dir, 'deb/DEBIAN/control'), control);
    execFileSync('dpkg-deb', ['--nocheck', '-Zgzip', '--build', 'deb', 'nats.deb'], { cwd: dir, stdio: 'pipe' });
    const deb = readFileSync(join(dir, 'nats.deb'));
    const index = `${control}Filename: ${suite}.deb\nSize: ${deb.length}\nSHA256: ${digest(deb)}\n`;
    site.files.set(`debian/${suite}.deb`, deb).set(`debian/dists/${suite}/main/binary-amd64/Packages`, index);
  }

  for (const folder of ['etc/apt/apt.conf.d', 'var/lib/apt/lists']) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(join(dir, 'etc/apt/sources.list'), `deb ${site.url}/debian stable main\n`);
  writeFileSync(join(dir, 'status'), '');
  env.APT_CONFIG = join(dir, 'apt.conf');
  const hook = `APT::Update::Post-Invoke { ": > '${dir}/hook-ran'"; };`;
  const unsigned = 'Acquire::AllowInsecureRepositories "true"; APT::Get::AllowUnauthenticated "true";';
  const system = `Dir "${dir}/"; Dir::State::status "${dir}/status"; APT::Architecture "amd64";`;
  writeFileSync(env.APT_CONFIG, [system, unsigned, hook, ''].join('\n'));
  return machine;
}

describe.runIf(findOnPath('apt-get', process.env) && findOnPath('dpkg-deb', process.env))('with no apt lists', () => {
  test.each([
    [{ stable: '2.9.10', unstable: '2.15.1' }, '2.15.1'],
    [{ stable: '2.9.10' }, '2.9.10'],
  ])('of %j unpacks %s, and changes nothing on the system', async (suites, version) => {
    const { dir, options, cached } = await debianMachine(suites);
    expect(outputOf((await findPrograms(['nats-server'], options))['nats-server'])).toBe(`nats-server: v${version}`);
    expect(cached()).toEqual(['nats-server']);
    expect(readdirSync(join(dir, 'var/lib/apt/lists'))).toEqual([]);
    expect(['installed', 'hook-ran'].filter((file) => existsSync(join(dir, file)))).toEqual([]);
  });

  test('passes over a package that is too old', async () => {
    const { options } = await debianMachine({ stable: '2.1.0' });
    await expect(findPrograms(['nats-server'], options)).rejects.toThrow(
      /the makers' releases: .*\n {2}this system's packages: .* is version 2.1, and 2.9 or later is needed/,
    );
  });
});
