import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it } from 'vitest';
import type { Results } from '../../bench/results.js';

const checkout = fileURLToPath(new URL('../..', import.meta.url));
const out = mkdtempSync(join(tmpdir(), 'rollcall-bench-'));
afterAll(() => rmSync(out, { recursive: true, force: true }));

const small = '--clusters 12 --interval 500ms --grace 6s --window 4s'.split(' ');
const bench = (...args: string[]) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(
      process.execPath,
      [join(checkout, 'dist/bench/main.js'), ...small, '--out', out, ...args],
      { timeout: 280_000 },
      (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr }),
    ),
  );
const read = (file: string) => readFileSync(join(out, file), 'utf8');

// These check that it measures, and never how fast anything is.
describe('the benchmark', () => {
  it('measures rollcall and its peer, and reports both', { timeout: 300_000 }, async () => {
    const { code, stdout, stderr } = await bench();
    expect(code, stderr).toBe(0);

    const { this: own, peer } = JSON.parse(read('results.json')) as Results;
    for (const wave of [own.enrol, own.silence, own.return, peer?.silence]) expect(wave?.reached).toBe(12);
    expect(own.enrol?.kubernetesWrites).toBeGreaterThanOrEqual(12);
    expect(Object.keys(own.steady!.usage.cpuMs)).toEqual(['rollcall', 'nats', 'temporal', 'apiServer', 'etcd']);
    for (const figures of [own, peer]) {
      expect(figures?.steady?.beats).toBeGreaterThan(0);
      expect(figures?.scattered).toMatchObject({ deaths: 3, missing: 0 });
    }
    expect(own.scattered?.minMs).toBeGreaterThanOrEqual(0);
    expect(own).toMatchObject({ witnesses: own.clusters, evictions: 0 });
    for (const ms of [own.statusMs, own.consoleMs, own.restart?.readyMs, own.restraint?.brakeMs])
      expect(ms).toBeGreaterThan(0);

    expect(stdout).toMatch(/\| CPU per beat, against update-only Leases \| 1\/12 \| .* ms, or 1\//);
    expect(stdout).toContain('under 1 GiB | not measured |');
    expect(read('results.svg')).toContain('Leases, update only, 12');
  });

  it('runs another build beside this one, and profiles both', { timeout: 300_000 }, async () => {
    const { code, stdout, stderr } = await bench('--only', 'enrol', '--beside', checkout, '--profile');
    expect(code, stderr).toBe(0);
    expect(stdout).toContain('| Enrolment: clusters that became Ready | 12 | 12 | 1 |');
    expect(stdout).toMatch(/\| Enrolment \| half \|.*(met|missed)/);
    for (const build of ['this', 'beside'])
      expect(JSON.parse(read(`${build}-enrol-0.cpuprofile`))).toHaveProperty('samples');
  });

  it.each([
    [['--only', 'steady,stedy'], 'There is no phase "stedy"'],
    [['--beside', out], 'is not a built checkout'],
  ])('runs nothing after a bad argument (%#)', async (args, message) => {
    expect(await bench(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) as string });
  });
});
