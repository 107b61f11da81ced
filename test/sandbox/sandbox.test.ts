import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { describe, expect, test } from 'vitest';
import { cleanEnvironment } from '../../sandbox/process.js';
import { rollcallMain } from '../../sandbox/rollcall.js';
import { eventually } from '../harness/member.js';

function sandbox(...args: string[]) {
  // The user's own servers, which the sandbox must leave alone.
  const env = {
    ...cleanEnvironment(process.env),
    KUBECONFIG: '/nowhere',
    NATS_URL: '127.0.0.1:1',
    TEMPORAL_ADDRESS: '127.0.0.1:1',
  };
  const child = spawn(process.execPath, [rollcallMain, 'sandbox', ...args], { env });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
  return {
    child,
    exited: once(child, 'close'),
    output: () => output,
    shown: (label: string) => new RegExp(`^${label} +(\\S+)`, 'm').exec(output)![1]!,
  };
}

const processes = () =>
  execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , stat]) => !stat!.startsWith('Z'));

describe('the sandbox', () => {
  test('plays its story, also when its usual port is taken', { timeout: 240_000 }, async () => {
    const squatter = createServer()
      .on('error', () => undefined)
      .listen(8233, '127.0.0.1');
    const run = sandbox('--once');
    const [code] = await run.exited.finally(() => squatter.close());
    expect(run.output()).toMatch(
      /eu-2 +silent +Unknown[^]*eu-2 +evicted[^]*eu-2 +ready[^]*us-1 +silent +eviction waits\. StillAnswers[^]*ap-1 +silent +eviction waits\. Braked[^]*rollcall approve[^]*ap-1 +evicted[^]*The end/,
    );
    expect(run.shown('Temporal UI')).not.toContain(':8233');
    expect(code).toBe(0);
  });

  test('serves what it says, and leaves nothing behind on Ctrl-C', async () => {
    const run = sandbox('--platform', 'ocm');
    await eventually(() => expect(run.output()).toContain('Act 1'), 100_000);
    expect(/http:\S+/.exec(run.output())![0]).toBe(run.shown('Console'));
    expect(await (await fetch(`${run.shown('Console')}/api/fleet`)).text()).toContain('us-1');
    expect((await fetch(run.shown('Temporal UI'))).status).toBe(200);
    const kubectlLine = /^ {2}(.*--kubeconfig.*)$/m.exec(run.output())![1]!;
    expect(
      execFileSync('sh', ['-c', kubectlLine], {
        encoding: 'utf8',
        env: { ...process.env, KUBECACHEDIR: run.shown('Logs') },
      }),
    ).toMatch(/us-1 .*ready/);

    const children = processes()
      .filter(([, parent]) => Number(parent) === run.child.pid)
      .map(([pid]) => pid);
    expect(children.length).toBeGreaterThanOrEqual(16);
    run.child.kill('SIGINT');
    expect((await run.exited)[0]).toBe(0);
    await eventually(() => expect(processes().filter(([pid]) => children.includes(pid))).toEqual([]));
    expect(existsSync(run.shown('Logs'))).toBe(false);
  });
});
