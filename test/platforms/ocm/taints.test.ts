import { expect, test } from 'vitest';
import { ownTaints } from '../../../platforms/ocm/taints.js';
import { clusterOf } from '../../domain/fixtures.js';
import { objectWith, standingWith } from '../objects.js';

const evicted = { verdict: 'silent', evictedAtMs: 1, viaLease: true } as const;

test.each([
  ['never approved', { verdict: 'waiting' }, { accepted: false }, undefined, ['not-accepted:NoSelect']],
  ['denied while it is well', { verdict: 'waiting' }, { accepted: false }, 'True', ['not-accepted:NoSelectIfNew']],
  [
    'approved, with acceptance failing',
    { verdict: 'waiting' },
    { accepted: false, approved: true },
    'Unknown',
    ['not-accepted:NoSelectIfNew'],
  ],
  [
    'never approved, in mode mark',
    { verdict: 'waiting' },
    { accepted: false, mode: 'mark' },
    undefined,
    ['not-accepted:NoSelectIfNew'],
  ],
  ['silent under the guard', { verdict: 'silent' }, { guard: true }, 'Unknown', ['unreachable:NoSelectIfNew']],
  ['evicted', evicted, {}, 'Unknown', ['unreachable:NoSelectIfNew', 'evicted:NoSelect']],
  ['evicted under the guard', evicted, { guard: true }, 'Unknown', []],
  ['evicted under the guard, and coming back', evicted, { guard: true }, 'True', []],
  [
    'evicted under the guard for what OCM cannot see',
    { ...evicted, verdict: 'unhealthy', reason: 'DiskFull' },
    { guard: true },
    'True',
    ['not-ready:NoSelectIfNew', 'evicted:NoSelect'],
  ],
])(
  'a cluster that is %s',
  (
    _,
    standing: any,
    { accepted = true, approved = accepted, mode = 'enforce', guard = false }: any,
    status,
    expected,
  ) => {
    const object = objectWith({ hubAcceptsClient: approved });
    const taints = ownTaints(
      object,
      standingWith(standing),
      clusterOf({ mode }, { accepted }),
      status ? { status } : undefined,
      guard,
    );
    expect(taints.map(({ key, effect }) => `${key}:${effect}`)).toEqual(
      expected.map((taint) => `rollcall.dev/${taint}`),
    );
  },
);
