import { readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { eventually } from '../../harness/member.js';
import { borrowKubernetes } from '../../harness/servers.js';
import { E, G, useWorld } from '../../harness/world.js';

/** The member is a real API server of its own, which its agent probes and the hub's witness asks. */

const world = useWorld({ hub: { startupGracePeriod: '5m' } });
const server = await borrowKubernetes();
afterAll(server.stop);

const diagnosisOf = (cluster) => cluster.object.metadata.annotations?.['rollcall.dev/diagnosis'];

test('a member whose agent dies is kept, and one that really dies is evicted on time', async () => {
  const [{ cluster: address }] = parse(readFileSync(server.kubeconfigPath, 'utf8')).clusters;
  const caBundle = address['certificate-authority-data'] ?? readFileSync(address['certificate-authority'], 'base64');
  const cluster = await world.create('member', { apiServer: { url: server.url, caBundle }, failureThreshold: '1m' });
  const agent = await world.start('agent', { cluster: 'member' }, { env: { KUBECONFIG: server.kubeconfigPath } });
  await cluster.reaches('ready');

  await agent.process.kill();
  await eventually(() => expect(cluster.waiting).toMatch(/^StillAnswers/));
  await world.hearsFor(2 * G + E);
  expect(diagnosisOf(cluster)).toMatch(/^AgentDown: .* answered the hub .*200/);
  expect(cluster.states).toEqual(['ready', 'silent']);
  expect(await world.metric('rollcall_clusters_still_answering')).toBe(1);

  await agent.process.start();
  await cluster.reaches('ready');
  await server.apiServer.kill();
  await agent.process.kill();
  const { atMs: lastBeatAtMs } = (await world.store.last('rollcall.v1.beat.member'))!;
  const silentAtMs = await eventually(() => {
    const since = cluster.versions.slice(cluster.versions.findLastIndex(({ object }) => !object.spec.taints));
    return since.find(({ object }) => object.spec.taints)!.atMs;
  });
  await world.expectOnTime(silentAtMs, lastBeatAtMs + G);
  await world.expectOnTime(await cluster.reaches('evicted'), cluster.object.status.standing.notReadySinceMs + E);
  expect(diagnosisOf(cluster)).toMatch(/^Unreachable/);
  expect(cluster.states).toEqual(['ready', 'silent', 'ready', 'silent', 'evicted']);
});
