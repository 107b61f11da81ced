import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it } from 'vitest';
import { latest, readEntries } from '../../bench/results.js';

const main = fileURLToPath(new URL('../../dist/bench/main.js', import.meta.url));
const root = mkdtempSync(join(tmpdir(), 'rollcall-bench-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

const small = '--clusters 8 --peer-clusters 8 --relay-clusters 50 --interval 500ms --grace 6s --window 3s'.split(' ');
const bench = (out: string, ...args: string[]) =>
  new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, [main, ...small, '--out', out, ...args], { timeout: 280_000 }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    ),
  );

// These check that it measures, and never how fast anything is.
describe('the benchmark', () => {
  it('measures rollcall and its peer in separate runs, and reports both', { timeout: 300_000 }, async () => {
    const out = join(root, 'both');
    const runs = await Promise.all([
      bench(out, '--only', 'enrol,steady,burst'),
      bench(out, '--only', 'peer,relay-alone', '--window', '8s'),
    ]);
    for (const { code, stderr } of runs) expect(code, stderr).toBe(0);

    const entries = readEntries(out);
    const enrol = latest(entries, 'enrol')!.figures;
    expect(enrol.enrolled).toBe(8);
    expect(enrol.temporal.actions.grpc_SignalWithStartWorkflowExecution).toBeGreaterThanOrEqual(8);
    const steady = latest(entries, 'steady')!.figures;
    expect(steady.beats).toBeGreaterThan(0);
    expect(Object.keys(steady.usage.cpuMs)).toEqual(['rollcall', 'nats', 'temporal', 'apiServer', 'etcd']);
    expect(steady.usage.cpuMs.rollcall).toBeGreaterThan(0);
    const peer = latest(entries, 'peer')!.figures;
    for (const { renewals } of [peer.readAndUpdate, peer.updateOnly]) expect(renewals).toBeGreaterThan(0);
    for (const lags of [latest(entries, 'burst')?.figures, peer.burst]) expect(lags).toMatchObject({ missing: 0 });
    expect(latest(entries, 'burst')?.figures.minMs).toBeGreaterThanOrEqual(0);
    expect(latest(entries, 'relay-alone')?.figures.beats).toBeGreaterThan(0);

    rmSync(join(out, 'results.svg'));
    const { stdout } = await bench(out, '--report');
    expect(stdout).toMatch(/\| Hub CPU per heartbeat \|.* ms.*update only.*(met|missed)/);
    expect(stdout).toContain('| Restart: hearing and ready | 10 s | not measured |');
    expect(readFileSync(join(out, 'results.svg'), 'utf8')).toContain('Leases, 8, read and update');
  });

  it('names an unknown phase', async () => {
    const { code, stderr } = await bench(join(root, 'unknown'), '--only', 'steady,stedy');
    expect([code, stderr]).toEqual([1, expect.stringContaining('There is no phase "stedy"')]);
  });

  it('leaves results that it cannot read alone, and runs nothing', async () => {
    writeFileSync(join(root, 'results.json'), '{"version": 1, "entr');
    const { code, stderr } = await bench(root);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^Cannot read .*results\.json/)]);
    expect(readFileSync(join(root, 'results.json'), 'utf8')).toBe('{"version": 1, "entr');
  });
});
