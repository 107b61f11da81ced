import { afterAll, describe } from 'vitest';
import { bridgeSuite, mirrorSuite } from '../../workers/leases/suite.js';
import { loneContract, stockContract } from '../contract.js';
import { usePlatform } from '../hub.js';

// These suites check code that the platforms share, so each runs in one platform's own file, and here on the others.
describe.each([
  ['ocm', [mirrorSuite], []],
  ['karmada', [stockContract, bridgeSuite, mirrorSuite], [loneContract]],
  ['gardener', [stockContract, bridgeSuite], [loneContract]],
] as const)('%s, with the mirror on', (name, together, alone) => {
  const hub = usePlatform(name, { mirrorLeases: true });

  describe.concurrent('at once', () => {
    afterAll(hub.hush);
    for (const suite of together) suite(hub);
  });
  for (const suite of alone) suite(hub);
});
