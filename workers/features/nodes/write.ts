import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { nodeConditionType as type, type NodeFinding } from '../../../domain/nodes/report.js';
import { formatTime } from '../../../domain/text/text.js';
import { readinessIn, withCondition } from '../../../platforms/edits.js';
import type { Platform, Readiness, Write } from '../../../platforms/platform.js';
import { conditionsOf } from '../../../platforms/stock/adapter.js';

export const nodeConditionOf = (object: KubeObject): Readiness | undefined => readinessIn(conditionsOf(object), type);

export const shows = (current: Readiness | undefined, { status, reason, message }: NodeFinding): boolean =>
  current?.status === status && current.reason === reason && current.message === message;

/** The write that makes the object show this finding, or undefined when it does. */
export function nodeConditionWrite(
  platform: Platform,
  object: KubeObject,
  finding: NodeFinding,
  nowMs: number,
): Write | undefined {
  const current = nodeConditionOf(object);
  if (shows(current, finding)) return undefined;
  const now = formatTime(nowMs);
  const condition = {
    type,
    ...finding,
    lastTransitionTime: (current?.status === finding.status && current.lastTransitionTime) || now,
    ...(platform.resource.kind === 'Seed' && { lastUpdateTime: now }),
  };
  return {
    subresource: 'status',
    patch: { status: { conditions: withCondition(conditionsOf(object), type, condition) } },
  };
}
