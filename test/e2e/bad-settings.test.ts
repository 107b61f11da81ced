import { readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { describe, expect, test } from 'vitest';
import { freePort } from '../../sandbox/ports.js';
import { rollcall } from '../harness/world.js';

describe.concurrent('a bad setting stops start-up', () => {
  // If it did start, it must find no server of the user's.
  const nowhere = async () => {
    const address = `127.0.0.1:${await freePort()}`;
    return { NATS_URL: address, TEMPORAL_ADDRESS: address, KUBECONFIG: devNull };
  };

  test.each([
    [
      ['hub', '--grace-period', '40'],
      {},
      /gracePeriod cannot be "40" \(from the flag --grace-period\)\. It must be a duration/,
    ],
    [['hub', '--grace-period', '20s'], {}, /gracePeriod cannot be 20s while heartbeatInterval is 10s.*30s/],
    [['hub', '--grace-peroid', '1m'], {}, /Did you mean --grace-period/],
    [['hub'], { ROLLCALL_MODE: 'enforc' }, /mode cannot be "enforc".*ROLLCALL_MODE.*enforce/],
    [['hub', '--webhook-url', 'http://127.0.0.1:1'], {}, /webhookUrl needs webhookSecretFile/],
    [['hub', '--config', devNull], {}, /The settings file .* sets nothing/],
    [['agent'], {}, /cluster is not set/],
    [['agent', '--cluster', 'a b.>'], {}, /cluster cannot be "a b\.>"/],
  ])('%j %j', async (args, env, message) => {
    expect(await rollcall(args, { ...(await nowhere()), ...env })).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
  });

  test('and --help and --version need nothing', async () => {
    expect((await rollcall(['--version'])).stdout).toBe(
      `${JSON.parse(readFileSync('package.json', 'utf8')).version}\n`,
    );
    expect(await rollcall(['hub', '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('ROLLCALL_GRACE_PERIOD'),
    });
  });
});
