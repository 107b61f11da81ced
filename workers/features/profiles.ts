import { z } from 'zod';
import type { KubeObject } from '../../clients/kubernetes/objects.js';
import { finishAll, repeat } from '../../clients/waiting.js';
import { stateOf } from '../../domain/liveness/standing.js';
import {
  clusterNotFound,
  type Health,
  healthCondition,
  healthOf,
  healthType,
} from '../../domain/profiles/condition.js';
import { keys } from '../../domain/protocol/names.js';
import type { Member } from '../../domain/relay/member.js';
import { applyWrite, conditionsSchema, patchFor, readinessIn, withCondition } from '../../platforms/edits.js';
import { clusterProfiles, isOwnProfile, manager, managerLabel } from '../../platforms/profiles.js';
import type { Core, Part } from './parts.js';

const writesAtOnce = 4;
const statusShape = z.object({ conditions: conditionsSchema }).catch({});

/** Keeps one ClusterProfile for each cluster. Every replica watches, and the active one writes. */
export class Profiles implements Part {
  private readonly profiles = new Map<string, KubeObject>();
  private readonly changed = new Set<string>();
  /** Clusters that were seen to go. One that is only absent may be on its way back from a backup. */
  private readonly deleted = new Set<string>();
  private readonly taken = new WeakSet<Member>();

  constructor(
    private readonly core: Core,
    private readonly namespace: string,
  ) {
    core.view.on('object', ({ cluster: { name } }) => void [this.changed.add(name), this.deleted.delete(name)]);
    core.view.on('removed', ({ cluster: { name } }) => {
      this.changed.add(name);
      if (this.profiles.has(name)) this.deleted.add(name);
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { kube, isInCharge, log, clock } = this.core;
    const watch = kube.watch({
      resource: clusterProfiles,
      namespace: this.namespace,
      log,
      onUpsert: (profile) => this.note(profile.metadata.name, profile),
      onDelete: ({ name }) => this.note(name, undefined),
    });
    const mayWrite = (): boolean => isInCharge() && watch.isFresh() && !signal.aborted;
    await repeat(
      'publish ClusterProfiles',
      () => 500,
      () => this.flush(mayWrite, signal),
      log,
      signal,
      clock,
    );
    await watch.stop();
  }

  private note(name: string, profile: KubeObject | undefined): void {
    if (profile) this.profiles.set(name, profile);
    else [this.profiles, this.deleted].forEach((each) => each.delete(name));
    this.changed.add(name);
  }

  /** A name that fails goes to the back, so that one which always does holds up no other. */
  private async flush(mayWrite: () => boolean, signal: AbortSignal): Promise<void> {
    if (!mayWrite()) return;
    const queue = [...this.changed].values();
    const work = async (): Promise<void> => {
      for (const name of queue) {
        if (!mayWrite()) return;
        this.changed.delete(name);
        await this.publish(name, signal).catch((error: unknown) => {
          this.changed.add(name);
          throw error;
        });
      }
    };
    await finishAll(Array.from({ length: writesAtOnce }, work));
  }

  private async publish(name: string, signal: AbortSignal): Promise<void> {
    const { kube, view, log } = this.core;
    const member = view.members.get(name);
    let profile = this.profiles.get(name);
    if (profile && !isOwnProfile(profile)) {
      if (member && !this.taken.has(member))
        log.warn(
          { cluster: name },
          "another manager has a ClusterProfile of this cluster's name, and it is left alone",
        );
      return void (member && this.taken.add(member));
    }
    if (!member) return profile && this.withdraw(profile, signal);

    const { cluster, standing } = member;
    const labels = { [managerLabel]: manager, [keys.state]: standing ? stateOf(standing) : 'waiting' };
    const spec = { displayName: cluster.displayName ?? name, clusterManager: { name: manager } };
    const draft = { metadata: { name, namespace: this.namespace, labels }, spec };
    profile ??= await kube.create(clusterProfiles, draft, { signal, fieldManager: manager });
    profile = await this.showHealth(profile, healthOf(standing), standing?.sinceMs, signal);
    const patch = patchFor(profile, { metadata: { labels }, spec });
    if (patch) await applyWrite(kube, clusterProfiles, profile, { patch }, signal);
  }

  private async withdraw(profile: KubeObject, signal: AbortSignal): Promise<void> {
    const { kube, reading } = this.core;
    const { name, namespace, uid } = profile.metadata;
    if (!this.deleted.has(name)) await this.showHealth(profile, clusterNotFound, undefined, signal);
    else if (!(await kube.get({ resource: reading.platform.resource, name }, { signal })))
      await kube.delete({ resource: clusterProfiles, namespace, name }, { uid, signal });
  }

  private async showHealth(
    profile: KubeObject,
    health: Health,
    sinceMs = this.core.clock.wallMs(),
    signal: AbortSignal,
  ): Promise<KubeObject> {
    const before = statusShape.parse(profile.status).conditions ?? [];
    const condition = healthCondition(health, readinessIn(before, healthType), sinceMs);
    const patch = patchFor(profile, { status: { conditions: withCondition(before, healthType, { ...condition }) } });
    return patch
      ? applyWrite(this.core.kube, clusterProfiles, profile, { subresource: 'status', patch }, signal)
      : profile;
  }
}
