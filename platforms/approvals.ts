import { z } from 'zod';
import { isStatus } from '../clients/kubernetes/errors.js';
import type { KubeObject } from '../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { Approval } from '../domain/liveness/evidence.js';
import { limits } from '../domain/protocol/limits.js';
import { cleanText, parseTime } from '../domain/text/text.js';
import { pauseRef } from './pause.js';

/**
 * Approvals and manual evictions are kept beside the pause, and not on a cluster's object, which its member may be able
 * to edit. Each key is an object's UID, and each value is `approve` or `evict`, the outage's start, and a reason.
 */
export const approvalsRef = { ...pauseRef, name: 'rollcall-approvals' };

export type Approvals = ReadonlyMap<string, Approval>;

const dataShape = z.record(z.string(), z.string()).catch({});

/** An entry that cannot be read allows nothing. */
export function approvalsIn(object: KubeObject | undefined): Approvals {
  const approvals = new Map<string, Approval>();
  for (const [uid, text] of Object.entries(dataShape.parse(object?.data))) {
    const [action, start = '', ...words] = text.trim().split(/\s+/);
    const outageMs = parseTime(start);
    if ((action === 'approve' || action === 'evict') && outageMs !== undefined)
      approvals.set(uid, {
        action,
        outageMs,
        reason: cleanText(words.join(' '), limits.operatorReasonBytes) || undefined,
      });
  }
  return approvals;
}

export const readApprovals = async (kube: ObjectCalls, signal?: AbortSignal): Promise<Approvals> =>
  approvalsIn(await kube.get(approvalsRef, { signal }));

const asText = ({ action, outageMs, reason = '' }: Approval): string =>
  `${action} ${new Date(outageMs).toISOString()} ${reason}`.trimEnd();

/** A ConfigMap holds 1 MiB. */
const mostBytes = 1_000_000;

/** Adds these in one write, and takes out those that `hasLapsed` names. An approval never replaces an order to evict. */
export async function addApprovals(
  kube: ObjectCalls,
  added: Approvals,
  hasLapsed: (uid: string, approval: Approval) => boolean,
): Promise<void> {
  const { resource, name, namespace } = approvalsRef;
  const options = { fieldManager: 'rollcall-cli' };
  for (let attempts = 1; ; attempts++) {
    const object = await kube.get(approvalsRef);
    const before = approvalsIn(object);
    const after = new Map([...before].filter(([uid, approval]) => !hasLapsed(uid, approval)));
    for (const [uid, approval] of added) {
      const kept = after.get(uid);
      if (kept?.action !== 'evict' || kept.outageMs !== approval.outageMs) after.set(uid, approval);
    }
    const data = Object.fromEntries([...after].map(([uid, approval]) => [uid, asText(approval)]));
    if (Buffer.byteLength(JSON.stringify(data)) > mostBytes)
      throw new Error(
        `${after.size} approvals do not fit in ${namespace}/${name}. Approve fewer at a time, or give a shorter reason.`,
      );
    try {
      if (!object) return void (await kube.create(resource, { metadata: { name, namespace }, data }, options));
      const lapsed = Object.fromEntries([...before.keys()].map((uid) => [uid, null]));
      const metadata = { resourceVersion: object.metadata.resourceVersion };
      return void (await kube.patch(approvalsRef, { metadata, data: { ...lapsed, ...data } }, options));
    } catch (error) {
      if (!isStatus(error, 409) || attempts >= limits.conflictAttempts) throw error;
    }
  }
}
