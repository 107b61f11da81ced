import { parse } from 'yaml';
import { z } from 'zod';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { Resource } from '../../clients/kubernetes/objects.js';
import { repeat } from '../../clients/waiting.js';
import { isSameData } from '../../domain/text/same-data.js';
import type { Agent, AgentPart } from '../agent.js';
import { orphanClerk, type WorkAgent } from './index.js';

export const klusterlets: Resource = {
  group: 'operator.open-cluster-management.io',
  version: 'v1',
  plural: 'klusterlets',
  kind: 'Klusterlet',
};
export const secrets: Resource = { group: '', version: 'v1', plural: 'secrets', kind: 'Secret' };
export const hubSecret = { namespace: 'open-cluster-management-agent', name: 'hub-kubeconfig-secret' };

const klusterletSpec = z.object({ namespace: z.string().nullish() }).catch({});
const secretData = z.object({ kubeconfig: z.string() });
const kubeconfigShape = z.object({
  'current-context': z.string(),
  contexts: z.array(z.object({ name: z.string(), context: z.object({ cluster: z.string() }) })),
  clusters: z.array(z.object({ name: z.string(), cluster: z.object({ server: z.string() }) })),
});

/** The URL just as it is written, since that is what the work agent hashes. No error may quote the file. */
export function hubServerIn(kubeconfig: string): string | undefined {
  try {
    const { contexts, clusters, ...rest } = kubeconfigShape.parse(parse(kubeconfig, { logLevel: 'error' }));
    const used = contexts.find(({ name }) => name === rest['current-context'])?.context.cluster;
    return clusters.find(({ name }) => name === used)?.cluster.server;
  } catch {
    return undefined;
  }
}

/** OCM's operator gives the work agent the Klusterlet's UID for its id. */
async function readWorkAgent(kube: Kube, name: string, signal: AbortSignal): Promise<WorkAgent> {
  const klusterlet = await kube.get({ resource: klusterlets, name }, { signal });
  if (!klusterlet) throw new Error(`there is no Klusterlet named ${name}`);
  const namespace = klusterletSpec.parse(klusterlet.spec).namespace || hubSecret.namespace;
  const secret = await kube.get({ resource: secrets, ...hubSecret, namespace }, { signal });
  const hubServer = hubServerIn(
    Buffer.from(secretData.safeParse(secret?.data).data?.kubeconfig ?? '', 'base64').toString(),
  );
  if (!hubServer) throw new Error(`the Secret ${namespace}/${hubSecret.name} holds no kubeconfig with a hub's URL`);
  return { agentId: klusterlet.metadata.uid, hubServer };
}

/** Handles orphans for whichever work agent and hub this Klusterlet names. While that cannot be read, it handles none. */
export function followKlusterlet(agent: Agent, name: string, everyMs = 10_000): AgentPart {
  let current: { work: WorkAgent; stop(): Promise<unknown> } | undefined;

  async function follow(work: WorkAgent | undefined): Promise<void> {
    if (isSameData(work, current?.work)) return;
    await current?.stop();
    current = undefined;
    if (!work) return;
    agent.log.info(work, "handling orphans for the klusterlet's work agent");
    const stopping = new AbortController();
    const running = orphanClerk(agent, work).run(stopping.signal);
    current = { work, stop: () => (stopping.abort(), running) };
  }

  return {
    async run(signal) {
      const check = (): Promise<void> =>
        readWorkAgent(agent.kube, name, signal).then(follow, async (error: unknown) => {
          await follow(undefined);
          throw error;
        });
      await repeat('read the klusterlet, so no orphan is handled', () => everyMs, check, agent.log, signal);
      await follow(undefined);
    },
  };
}
