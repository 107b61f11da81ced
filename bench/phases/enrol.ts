import { isStatus } from '../../clients/kubernetes/errors.js';
import { prefixes, streamName } from '../../domain/protocol/names.js';
import { clusterResource as resource } from '../../platforms/native/crd.js';
import { profiled } from '../measure/profile.js';
import { awaitWave, startWindow } from '../measure/window.js';
import { inParallel } from '../pacing.js';
import { pass, say } from '../progress.js';
import type { Figures } from '../results.js';
import { patient, type Rig } from '../rig.js';

/** From the start of the hub, with the cluster objects already there. */
export async function enrol(rig: Rig, figures: Figures): Promise<void> {
  figures.witnesses = rig.witness && Math.min(rig.options.witnesses, rig.names.length);
  const finish = await startWindow(rig);
  const endMs = performance.now() + rig.options.enrolLimitMs;
  await rig.begin();
  figures.enrol = await profiled(rig, 'enrol', () => awaitWave(rig, 'True', endMs - performance.now(), finish));
}

/**
 * Deletes the clusters that have not enrolled, and their beats. The hub would go on working at those during the phases
 * that follow. It is stopped meanwhile, so that they go at once.
 */
export async function dropTheRest(rig: Rig, figures: Figures): Promise<void> {
  const { observer, kube, store } = rig;
  await rig.hub?.process.stop();
  const isEnrolled = (name: string): boolean => observer.since(name, 'True') !== undefined;
  const rest = rig.names.filter((name) => !isEnrolled(name));
  figures.witnesses &&= rig.names.slice(0, figures.witnesses).filter(isEnrolled).length;
  rig.names = rig.names.filter(isEnrolled);
  if (rig.names.length < 4) throw new Error(`Only ${rig.names.length} clusters enrolled within --enrol-limit`);
  say(`  giving up with ${rig.names.length} enrolled, and deleting the other ${rest.length}`);
  await rig.kill(rest);
  const killed = await store.readStoreTime();
  await inParallel(rest, 16, (name) => kube.delete({ resource, name }, patient));
  const finalized = rest.filter((name) => observer.has(name));
  await inParallel(finalized, 16, (name) =>
    kube.patch({ resource, name }, { metadata: { finalizers: null } }, patient).catch((error: unknown) => {
      if (!isStatus(error, 404)) throw error;
    }),
  );
  await pass(2 * rig.options.timings.intervalMs, 'letting the others beat again');
  await store.manager.streams.purge(streamName, { filter: `${prefixes.beat}>`, seq: killed.seq });
  await rig.hub?.process.start();
}
