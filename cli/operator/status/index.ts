import type { Kube } from '../../../clients/kubernetes/client.js';
import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { readPendingOrphans } from '../../../clients/orphans.js';
import { describeError } from '../../../clients/waiting.js';
import { keys } from '../../../domain/protocol/names.js';
import { readApprovals } from '../../../platforms/approvals.js';
import { readDisagreed } from '../../../reports/journal/read.js';
import { readPause } from '../../../reports/status/pause.js';
import {
  type Filters,
  fleetStatus,
  type KnownHub,
  type Readings,
  type Report,
} from '../../../reports/status/report.js';
import { readSnapshot } from '../../../reports/status/snapshot.js';
import type { HubValues, Servers } from '../../connect.js';
import { painterFor } from '../../output/colour.js';
import { printJson, printLines, warn } from '../../output/print.js';
import { apiServerTimeMs } from '../clock.js';
import { listClusters } from '../clusters.js';
import { statusLines } from './text.js';

export interface StatusOptions extends Filters {
  output: 'text' | 'json';
}

const weekMs = 7 * 24 * 3_600_000;

/** It needs the API server, does without NATS where the standings are on the objects, and never asks Temporal. */
export async function readStatus(
  servers: Servers<HubValues>,
  kube: Kube,
  hub: KnownHub,
  listed: Promise<KubeObject[]>,
  filters: Filters,
): Promise<Report> {
  const warnings: string[] = [];
  const unknown = (error: unknown): 'unknown' => (warnings.push(describeError(error)), 'unknown');
  const [objects, snapshot, pause, approvals] = await Promise.all([
    listed,
    servers
      .store()
      .then(async (store) => (await readSnapshot(store)) ?? ('no stream' as const))
      .catch(unknown),
    readPause(kube).then((found) => found ?? ('none' as const), unknown),
    // Credentials that may not read the approvals still get a status, without them.
    readApprovals(kube).catch(() => undefined),
  ]);

  if (snapshot === 'unknown' && hub.reading.defaults.mode === 'observe') {
    const isMarked = objects.some(({ metadata }) => metadata.labels?.[keys.state] !== undefined);
    if (hub.source === 'pulse' || !isMarked)
      throw new Error(`In observe mode the states are in NATS. ${warnings.join('. ')}`);
    // The mode was only the platform's default, and the objects show that the hub writes to them.
    hub = { ...hub, reading: { ...hub.reading, defaults: { ...hub.reading.defaults, mode: 'mark' } } };
  }
  if (hub.source === 'settings')
    warnings.push("the hub's settings are not known, so deadlines follow this command's own");

  const nowMs = typeof snapshot === 'object' ? snapshot.nowMs : await apiServerTimeMs(kube);
  const leaveOut = (error: unknown): undefined =>
    void warnings.push(`pending orphans are left out, since they cannot be read: ${describeError(error)}`);
  const orphans =
    typeof snapshot === 'object' ? await servers.store().then(readPendingOrphans).catch(leaveOut) : undefined;
  const disagreed =
    typeof snapshot === 'object' && hub.reading.defaults.mode === 'observe'
      ? await readDisagreed(await servers.store(), nowMs - weekMs).catch(() => undefined)
      : undefined;
  const readings: Readings = { nowMs, objects, snapshot, pause, approvals, orphans, disagreed };
  return { status: fleetStatus(hub, readings, filters), warnings, hub, readings };
}

export async function showStatus(servers: Servers<HubValues>, options: StatusOptions): Promise<void> {
  const [kube, hub] = await Promise.all([servers.kube(), servers.hub()]);
  const { status, warnings } = await readStatus(
    servers,
    kube,
    hub,
    listClusters(kube, hub, options.selector, { cached: true }),
    options,
  );
  warnings.forEach(warn);
  if (options.output === 'json') printJson(status);
  else printLines(statusLines(status, painterFor()));
}
