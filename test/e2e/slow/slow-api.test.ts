import { expect, onTestFinished, test } from 'vitest';
import { checkApi } from '../../../cli/operator/doctor/kubernetes.js';
import { connectKubernetes } from '../../../clients/kubernetes/client.js';
import { sleep } from '../../../clients/waiting.js';
import { startInterceptor } from '../../harness/interceptor.js';
import { useWorld } from '../../harness/world.js';

const world = useWorld({ hub: false });

test('an API server that takes 2.5 s over each answer delays an eviction, and does not prevent it', async () => {
  const api = await startInterceptor(world);
  onTestFinished(api.stop);
  await world.startHub({}, { env: api.env });
  const { cluster } = await world.dies('slow', '1h');
  const kube = await connectKubernetes({ kubeconfig: api.env.KUBECONFIG });
  onTestFinished(() => kube.close());
  api.hook(() => sleep(2_500));
  await cluster.patch({ spec: { evictionDelay: '1s' } });
  const findings = checkApi(kube, { platform: { resource: world.resource } } as never);
  await cluster.reaches('evicted', 120_000);
  expect((await findings).findings[1]).toMatchObject({
    result: 'warning',
    message: expect.stringMatching(/takes \d\.\ds/),
  });
  expect(cluster.states).toEqual(['ready', 'silent', 'evicted']);
});
