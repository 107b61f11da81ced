import type { KubeObject } from '../clients/kubernetes/objects.js';
import { applyOverrides, type Cluster, type Hold, type Policy } from '../domain/liveness/policy.js';
import { limits } from '../domain/protocol/limits.js';
import { isClusterName, keys } from '../domain/protocol/names.js';
import { cleanText, parseTime } from '../domain/text/text.js';
import { type Platform, UnexpectedShape } from './platform.js';
import { witnessOf } from './witness.js';

/** How this hub reads its cluster objects. */
export interface Reading {
  platform: Platform;
  defaults: Policy;
  brakeGroupLabel: string;
}

const endOfTimeMs = Date.UTC(9999, 0);

export function readCluster({ platform, defaults, brakeGroupLabel }: Reading, object: KubeObject): Cluster {
  const { name, uid, deletionTimestamp, labels = {}, annotations = {} } = object.metadata;
  if (!isClusterName(name)) throw new UnexpectedShape('its name is not a DNS subdomain');
  const described = platform.describe(object, defaults);
  const { policy, problems } = applyOverrides(described.defaults, described.overrides);
  const witness = witnessOf(platform, object);
  problems.push(...(described.problems ?? []), ...(witness.problem ? [witness.problem] : []));
  const labelled = Object.hasOwn(labels, brakeGroupLabel) ? labels[brakeGroupLabel] : undefined;

  const natsOnly = annotations[keys.natsOnly]?.trim().toLowerCase();
  if (natsOnly && natsOnly !== 'true' && natsOnly !== 'false')
    problems.push(
      `${keys.natsOnly} is ${cleanText(JSON.stringify(natsOnly), 80)}, but it must be true or false; using false`,
    );

  let hold: Hold | undefined;
  const holdUntil = annotations[keys.holdUntil]?.trim();
  if (holdUntil) {
    const untilMs = parseTime(holdUntil);
    // Someone meant to protect this cluster, and doubt never evicts.
    if (untilMs === undefined) {
      const given = cleanText(JSON.stringify(holdUntil), 80);
      problems.push(
        `${keys.holdUntil} is ${given}, but it must be an RFC 3339 time; holding for as long as a hold may last`,
      );
    }
    hold = {
      untilMs: untilMs ?? endOfTimeMs,
      reason: cleanText(annotations[keys.holdReason] ?? '', limits.operatorReasonBytes) || undefined,
    };
  }

  return {
    name,
    uid,
    displayName: described.displayName === name ? undefined : described.displayName,
    agentless: described.agentless,
    accepted: described.accepted,
    deleting: deletionTimestamp !== undefined,
    policy,
    group: labelled || cleanText(platform.regionOf?.(object) ?? '', limits.identifierLength) || undefined,
    witness: witness.shown,
    natsOnly: natsOnly === 'true' || undefined,
    probed: described.probed,
    workedBefore: described.workedBefore,
    hold,
    rebind: cleanText(annotations[keys.rebind] ?? '', 128) || undefined,
    problems: problems.length > 0 ? problems : undefined,
  };
}
