import type { KubeObject, Ref } from '../../clients/kubernetes/objects.js';
import type { Objects } from '../../clients/kubernetes/port.js';
import type { Watch } from '../../clients/kubernetes/watch.js';
import type { Logger } from '../../clients/log.js';
import type { Metrics } from '../../clients/metrics.js';
import { isSameData } from '../../domain/text/same-data.js';
import { approvalsIn, approvalsRef } from '../../platforms/approvals.js';
import { readCluster, type Reading } from '../../platforms/cluster.js';
import { pauseReasonIn, pauseRef } from '../../platforms/pause.js';
import { UnexpectedShape } from '../../platforms/platform.js';
import type { View } from './view.js';

export interface Roster {
  synced: Promise<void>;
  isFresh(): boolean;
  stop(): Promise<unknown>;
}

export interface RosterOptions {
  kube: Objects;
  reading: Reading;
  view: View;
  metrics: Metrics;
  log: Logger;
}

/** Watches the platform's cluster objects, what hangs on them, the pause and the approvals. */
export function startRoster({ kube, reading, view, metrics, log }: RosterOptions): Roster {
  const { platform, defaults } = reading;
  const writes = defaults.mode !== 'observe';

  const clusters = kube.watch({
    resource: platform.resource,
    quickStart: true,
    log,
    onDelete: ({ name }) => view.remove(name),
    onUpsert(object) {
      try {
        const cluster = readCluster(reading, object);
        const standing = platform.standingOf(object);
        view.upsert(
          cluster,
          standing,
          writes && standing !== undefined && platform.nextWrite(object, standing, cluster) !== undefined,
        );
        view.emit('seen', object);
      } catch (error) {
        if (!(error instanceof UnexpectedShape)) throw error;
        metrics.skippedObjects.inc();
        log.warn({ cluster: object.metadata.name, why: error.message }, 'skipped an object of an unexpected shape');
      }
    },
  });

  const watchOne = ({ resource, namespace, name }: Ref, onChange: (object: KubeObject | undefined) => void): Watch =>
    kube.watch({
      resource,
      namespace,
      fieldSelector: `metadata.name=${name}`,
      log,
      onUpsert: (object) => onChange(object),
      onDelete: () => onChange(undefined),
    });

  const pause = watchOne(pauseRef, (object) => (view.pause = object && { reason: pauseReasonIn(object) }));
  view.isPaused = () => view.pause !== undefined || !pause.isFresh();

  const approvals = watchOne(approvalsRef, (object) => {
    const before = view.approvals;
    view.approvals = approvalsIn(object);
    // An approved eviction claims a permit like any other. One that is ordered needs none, but a look.
    for (const member of view.members.values()) {
      const { uid } = member.cluster;
      const approval = view.approvals.get(uid);
      if (approval?.action === 'evict' && !isSameData(approval, before?.get(uid))) view.emit('object', member, 'drift');
    }
  });

  const watches = [clusters, pause, approvals];
  if (writes && platform.dependents) watches.push(watchDependents(platform.dependents));

  function watchDependents(dependents: NonNullable<typeof platform.dependents>): Watch {
    const owners = new Map<string, string | undefined>();
    return kube.watch({
      resource: dependents.resource,
      labelSelector: dependents.labelSelector,
      quickStart: true,
      log,
      onUpsert: (object) => owners.set(object.metadata.uid, dependents.clusterOf(object)),
      onDelete({ uid }) {
        const member = view.members.get(owners.get(uid) ?? '');
        owners.delete(uid);
        if (member) view.emit('object', member, 'drift');
      },
    });
  }

  return {
    synced: clusters.synced,
    isFresh: () => clusters.isFresh(),
    stop: () => Promise.all(watches.map((watch) => watch.stop())),
  };
}
