import { type Client, QueryNotRegisteredError } from '@temporalio/client';
import { ownerSubject, ownerWorkflowId } from '../domain/upkeep/names.js';
import { streamName, taskQueue } from '../domain/protocol/names.js';
import { pulsePeriodMs } from '../domain/relay/pulse.js';
import { cleanText } from '../domain/text/text.js';
import { differences, type Installation, type Owner, parseOwner } from '../domain/upkeep/owner.js';
import type { Kube } from './kubernetes/client.js';
import { isStatus } from './kubernetes/errors.js';
import type { Store } from './store.js';
import { unlessNotFound, within } from './temporal.js';
import { sleep } from './waiting.js';

/** A place where an installation leaves its name. */
export interface OwnerRecord {
  /** As a sentence begins. */
  what: string;
  read(): Promise<Owner | undefined>;
  write(owner: Owner): Promise<void>;
  /** Whether a hub is at work there. It listens for a few seconds. */
  isLive(): Promise<boolean>;
}

export function streamRecord(store: Store): OwnerRecord {
  return {
    what: `The NATS stream ${streamName}`,
    read: async () => parseOwner((await store.last(ownerSubject))?.data),
    write: (owner) => store.put(ownerSubject, JSON.stringify(owner)),
    async isLive() {
      const before = await store.lastPulse();
      await sleep(2 * pulsePeriodMs);
      return (await store.lastPulse())?.seq !== before?.seq;
    },
  };
}

/** A workflow's memo, since a hub may not edit the namespace itself on every server. */
export function namespaceRecord(client: Client): OwnerRecord {
  return {
    what: `The Temporal namespace ${client.options.namespace}`,
    async read() {
      const described = await within(client, 5_000, () => client.workflow.getHandle(ownerWorkflowId).describe()).catch(
        unlessNotFound,
      );
      return described?.status.name === 'RUNNING' ? parseOwner(described.memo?.owner) : undefined;
    },
    async write(owner) {
      await within(client, 5_000, () =>
        client.workflow.start('owner', {
          workflowId: ownerWorkflowId,
          taskQueue,
          memo: { owner },
          staticSummary: 'Records which hub owns this namespace',
          workflowIdConflictPolicy: 'TERMINATE_EXISTING',
        }),
      );
    },
    isLive: () => workerAnswers(client, ownerWorkflowId, 4_000),
  };
}

/** Only a worker can answer a query. Temporal's own list of pollers would name a hub for minutes after it stopped. */
export async function workerAnswers(client: Client, workflowId: string, withinMs: number): Promise<boolean> {
  return within(client, withinMs, () =>
    client.workflow.getHandle(workflowId).query('__temporal_workflow_metadata'),
  ).then(
    () => true,
    (error: unknown) => error instanceof QueryNotRegisteredError,
  );
}

const kubeSystem = {
  resource: { group: '', version: 'v1', plural: 'namespaces', kind: 'Namespace' },
  name: 'kube-system',
};

/** The installation that these servers make up now. */
export async function readInstallation(
  platform: string,
  servers: { kube: Kube; store: Store; temporal: Client },
): Promise<Installation> {
  const { kube, store, temporal } = servers;
  const [system, stream, { namespaceInfo }] = await Promise.all([
    kube.get(kubeSystem).catch((error: unknown) => {
      if (!isStatus(error, 403)) throw error;
    }),
    store.streamInfo(),
    within(temporal, 5_000, () =>
      temporal.workflowService.describeNamespace({ namespace: temporal.options.namespace }),
    ),
  ]);
  if (!stream) throw new Error(`the stream ${streamName} is missing`);
  return {
    platform,
    cluster: system?.metadata.uid,
    stream: Date.parse(stream.created),
    namespace: namespaceInfo?.id ?? '',
  };
}

export const describeRival = ({ what }: OwnerRecord, owner: Owner, own: Installation): string =>
  `${what} belongs to another hub: ${cleanText(owner.description, 400)}. It has another ${differences(owner, own).join(' and another ')}`;
