import { describe } from 'vitest';
import { closingContract, contract } from './contract.js';
import { usePlatform } from './hub.js';

const hub = usePlatform('native');

describe.concurrent('the native platform', () => {
  contract(hub, {
    type: 'Ready',
    ready: 'HeartbeatReceived',
    unknown: 'HeartbeatStopped',
    notReady: 'EtcdDown',
    effects: ['NoSchedule', 'NoExecute'],
    missing: ['ocm', 'ManagedCluster in cluster.open-cluster-management.io/v1'],
  });
});

describe('the native platform, at the end', () => closingContract(hub));
