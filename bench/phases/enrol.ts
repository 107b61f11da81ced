import { isStatus } from '../../clients/kubernetes/errors.js';
import { clusterResource as resource } from '../../platforms/native/crd.js';
import { profiled } from '../measure/profile.js';
import { awaitWave, startWindow } from '../measure/window.js';
import { inParallel } from '../pacing.js';
import { say } from '../progress.js';
import type { Figures } from '../results.js';
import { patient, type Rig } from '../rig.js';

/** From the start of the hub, with the cluster objects already there. */
export async function enrol(rig: Rig, figures: Figures): Promise<void> {
  figures.witnesses = rig.witness && Math.min(rig.options.witnesses, rig.names.length);
  const finish = await startWindow(rig);
  const endMs = performance.now() + rig.options.enrolLimitMs;
  await rig.begin();
  figures.enrol = await profiled(rig, 'enrol', () => awaitWave(rig, 'True', endMs - performance.now(), finish));
  if (figures.enrol.reached < figures.enrol.of) await dropTheRest(rig);
  figures.clusters = rig.names.length;
}

/** The hub would go on enrolling them during the phases that follow. It is stopped meanwhile, so that they go at once. */
async function dropTheRest(rig: Rig): Promise<void> {
  const { observer, kube } = rig;
  await rig.hub?.process.stop();
  const rest = rig.names.filter((name) => !observer.since(name, 'True'));
  rig.names = rig.names.filter((name) => observer.since(name, 'True'));
  if (rig.names.length < 4) throw new Error(`Only ${rig.names.length} clusters enrolled within --enrol-limit`);
  say(`  giving up with ${rig.names.length} enrolled, and deleting the other ${rest.length}`);
  await rig.kill(rest);
  await inParallel(rest, 16, (name) => kube.delete({ resource, name }, patient));
  const finalized = rest.filter((name) => observer.has(name));
  await inParallel(finalized, 16, (name) =>
    kube.patch({ resource, name }, { metadata: { finalizers: null } }, patient).catch((error: unknown) => {
      if (!isStatus(error, 404)) throw error;
    }),
  );
  await rig.hub?.process.start();
}
