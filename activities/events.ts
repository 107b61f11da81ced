import { createHash } from 'node:crypto';
import { hostname } from 'node:os';
import { isStatus } from '../clients/kubernetes/errors.js';
import { apiVersionOf, microTime, type Resource } from '../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { Logger } from '../clients/log.js';
import type { Mode } from '../domain/liveness/policy.js';
import type { Transition } from '../domain/liveness/transition.js';
import type { IncidentNotice } from '../domain/protocol/incident.js';
import { clusterWorkflowId, incidentWorkflowId } from '../domain/protocol/names.js';
import { cleanText } from '../domain/text/text.js';
import type { Warning } from '../platforms/platform.js';

const eventResource: Resource = { group: 'events.k8s.io', version: 'v1', plural: 'events', kind: 'Event' };

export interface EventOptions {
  /** Of the objects that the Events are about. */
  resource: Resource;
  mode: Mode;
  /** The address of a workflow's page in the Temporal UI, where that is known. */
  workflowUrl: (workflowId: string, runId?: string) => string | undefined;
}

export interface Notice extends Warning {
  /** Posting the same id again makes no second Event. */
  id: string;
  type: 'Normal' | 'Warning';
  action: string;
  atMs: number;
  /** The history to link to, if not the cluster's. */
  workflowId?: string;
  runId?: string;
}

/** Kubernetes Events about cluster objects. In `observe` mode it posts none. */
export class Events {
  constructor(
    private readonly kube: ObjectCalls,
    private readonly options: EventOptions,
    private readonly log: Logger,
  ) {}

  transition(
    { id, cluster, uid, kind, from, to, reason, message, atMs, runId }: Transition,
    signal?: AbortSignal,
  ): Promise<void> {
    const type = kind === 'ready' || kind === 'waiting' ? 'Normal' : 'Warning';
    const told = from === to ? message : `${from} -> ${to}: ${message}`;
    const action = kind === 'evicted' || kind === 'eviction-announced' ? 'Evict' : 'Verdict';
    return this.post({ name: cluster, uid }, { id, type, action, reason, message: told, atMs, runId }, signal);
  }

  async incident({ id, kind, incident, clusters: [first], message, atMs }: IncidentNotice): Promise<void> {
    const [type, reason] =
      kind === 'opened' ? (['Warning', 'IncidentOpened'] as const) : (['Normal', 'IncidentClosed'] as const);
    if (first)
      await this.post(first, {
        id,
        type,
        action: 'Restrain',
        reason,
        message,
        atMs,
        workflowId: incidentWorkflowId(incident),
      });
  }

  warn(cluster: { name: string; uid: string }, { reason, message }: Warning, signal?: AbortSignal): Promise<void> {
    this.log.warn({ cluster: cluster.name, reason, detail: message }, 'a cluster needs attention');
    const id = `${cluster.uid} ${reason} ${message}`;
    return this.post(cluster, { id, type: 'Warning', action: 'Check', reason, message, atMs: Date.now() }, signal);
  }

  async post({ name, uid }: { name: string; uid: string }, notice: Notice, signal?: AbortSignal): Promise<void> {
    const { resource, mode, workflowUrl } = this.options;
    if (mode === 'observe') return;
    const digest = createHash('sha256').update(notice.id).digest('hex').slice(0, 16);
    const url = workflowUrl(notice.workflowId ?? clusterWorkflowId(name), notice.runId);
    const namespace = resource.within?.namespace;
    const event = {
      apiVersion: 'events.k8s.io/v1',
      kind: 'Event',
      metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${digest}`, namespace: namespace ?? 'default' },
      regarding: { apiVersion: apiVersionOf(resource), kind: resource.kind, namespace, name, uid },
      eventTime: microTime(notice.atMs),
      type: notice.type,
      action: notice.action,
      reason: notice.reason,
      note: cleanText(`${cleanText(notice.message, 640)}${url ? ` History: ${url}` : ''}`, 1024),
      reportingController: 'rollcall.dev/hub',
      reportingInstance: cleanText(hostname(), 128),
    };
    await this.kube.create(eventResource, event, { signal }).catch((error: unknown) => {
      if (!isStatus(error, 409)) throw error;
    });
  }
}
