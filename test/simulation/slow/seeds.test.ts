import { expect, it } from 'vitest';
import { simulate } from '../command.js';

it.concurrent.for([1, 101])(
  'the hundred seeds from %i break no promise',
  { timeout: 1_800_000 },
  async (from, context) => {
    const { stdout } = await simulate(context, ['--from', String(from), '--incidents', '300']);
    expect(stdout).toContain(`Seeds ${from} to ${from + 99} broke no promise.`);
  },
);
