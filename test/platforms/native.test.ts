import { afterAll, describe } from 'vitest';
import { nodeAgentSuite } from '../workers/nodes/suite.js';
import { contract, loneContract } from './contract.js';
import { usePlatform } from './hub.js';

const hub = usePlatform('native');

describe.concurrent('the native platform', () => {
  afterAll(hub.hush);
  nodeAgentSuite(hub.world);
  contract(hub, {
    type: 'Ready',
    ready: 'HeartbeatReceived',
    unknown: 'HeartbeatStopped',
    notReady: 'EtcdDown',
    effects: ['NoSchedule', 'NoExecute'],
    missing: ['ocm', 'ManagedCluster in cluster.open-cluster-management.io/v1'],
  });
});

describe('the native platform, one test at a time', () => loneContract(hub));
