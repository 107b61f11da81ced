import { leaseResource } from '../clients/kubernetes/leases.js';
import { type KubeObject, microTime, type Ref, type Resource } from '../clients/kubernetes/objects.js';
import type { Cluster } from '../domain/liveness/policy.js';
import type { Standing } from '../domain/liveness/standing.js';
import { keys } from '../domain/protocol/names.js';
import { namespaceFor, namespaces } from '../platforms/native/lifecycle.js';
import { pauseRef } from '../platforms/pause.js';
import { habits } from '../sandbox/stock/habits.js';
import { conditionsOf, shapes, withCondition } from './platforms.js';
import type { VirtualApiServer } from './servers/api-server.js';
import { witnessAnnotations } from './servers/members.js';
import { groupLabel, settingsFor } from './setup.js';
import { Spell } from './time.js';
import type { Stage } from './stage.js';

/** The cluster objects, and what operators and stock agents do to them. */
export class Clusters {
  readonly paused: Spell;
  readonly resource: Resource;
  private readonly shape;
  private readonly stock;

  constructor(private readonly world: Stage & { api: VirtualApiServer }) {
    const { platform } = world.setup;
    this.paused = new Spell(world.time);
    this.resource = settingsFor(world.setup).reading.platform.resource;
    this.shape = shapes[platform];
    this.stock = platform === 'native' ? undefined : habits[platform];
  }

  /** As its operator last set it. */
  settingsOf(name: string): Cluster {
    const record = this.world.truth.clusters.get(name);
    if (!record) throw new Error(`the simulation has no cluster ${name}`);
    return record.cluster;
  }

  /** What the hub has put on the object. */
  shown(name: string): { standing?: Standing; label?: string } {
    const object = this.object(name);
    return { standing: object && this.shape.standingOf(object), label: object?.metadata.labels?.[keys.state] };
  }

  create(fields: Omit<Cluster, 'uid'>): void {
    const { api, truth } = this.world;
    const { name } = fields;
    const cluster = { ...fields, uid: api.create(this.resource, { metadata: { name } }).metadata.uid };
    truth.created(cluster);
    this.write(cluster);
    if (truth.witnessed.has(name)) api.patch(this.ref(name), { metadata: { annotations: witnessAnnotations(name) } });
    // The mirror may have made it again, just after its namesake was deleted.
    const lease = this.stock?.leaseRef(name);
    if (lease && !api.get({ resource: leaseResource, ...lease }))
      api.create(leaseResource, { metadata: lease, spec: {} });
  }

  /** By force, with all that belongs to it. */
  remove(name: string): void {
    const { api, truth } = this.world;
    truth.clusters.delete(name);
    api.remove(this.ref(name));
    api.remove(this.leaseRef(name) ?? { resource: namespaces, name: namespaceFor(name) });
  }

  /** Deletes the object and makes it again from a backup of this moment, with a new UID. What belongs to it stays. */
  restore(name: string, withStanding: boolean): void {
    const { api, truth, counts, setup } = this.world;
    const [object, life] = [this.object(name), truth.clusters.get(name)];
    if (!object || !life) return;
    const { standing, label = '' } = this.shown(name);
    const evicted = label === 'evicted';
    const heard = withStanding && standing ? standing.heard : evicted || label === 'ready' || label === 'unhealthy';
    // On Open Cluster Management a webhook dates the taints, and there is none here.
    const dated = withStanding || setup.platform !== 'ocm';
    api.remove(this.ref(name));
    truth.restored(api.create(this.resource, object).metadata.uid, life, { heard, evicted, dated });
    if (!withStanding) this.wipe(name, 'standing');
    counts.restores += 1;
  }

  edit(name: string, change: Partial<Cluster>): void {
    const cluster = { ...this.settingsOf(name), ...change };
    this.world.note(() => `${name} is edited: ${JSON.stringify(change)}`);
    this.world.truth.edited(cluster);
    this.write(cluster);
  }

  /** Something other than the hub removes what the hub wrote. */
  wipe(name: string, part: 'standing' | 'label'): void {
    const patch = part === 'standing' ? this.shape.withoutStanding : { metadata: { labels: { [keys.state]: null } } };
    this.world.api.patch(this.ref(name), patch);
  }

  pause(forMs: number): void {
    const { api, time } = this.world;
    if (!api.get(pauseRef))
      api.create(pauseRef.resource, { metadata: { name: pauseRef.name, namespace: pauseRef.namespace } });
    this.paused.begin(forMs);
    time.after(forMs, () => this.paused.on || api.remove(pauseRef));
  }

  /** A stock agent has no rights until its cluster is accepted. */
  takesRenewal(name: string): boolean {
    const { api, truth } = this.world;
    return !api.down.on && truth.clusters.get(name)?.cluster.accepted === true;
  }

  /** A stock agent puts the condition right, if need be, and renews its Lease. */
  renew(name: string, healthy: boolean, agentTimeMs: number): void {
    const { api } = this.world;
    const leaseRef = this.leaseRef(name);
    if (!this.stock || !leaseRef) throw new Error('this platform has no stock agent');
    const { condition: type, reasons } = this.stock;
    const object = this.object(name);
    const status = healthy ? 'True' : 'False';
    const time = microTime(agentTimeMs);
    if (!conditionsOf(object).some((each) => each.type === type && each.status === status)) {
      const condition = { type, status, reason: reasons[status], lastTransitionTime: time };
      api.patch(this.ref(name), withCondition(object, condition));
    }
    api.patch(leaseRef, { spec: { renewTime: time } });
  }

  private ref(name: string): Ref {
    return { resource: this.resource, name };
  }

  private leaseRef(name: string): Ref | undefined {
    return this.stock && { resource: leaseResource, ...this.stock.leaseRef(name) };
  }

  private object(name: string): KubeObject | undefined {
    return this.world.api.get(this.ref(name));
  }

  private write(cluster: Cluster): void {
    const { api } = this.world;
    const { name, group, hold, rebind, deleting } = cluster;
    api.patch(this.ref(name), this.shape.settings(cluster, this.object(name)));
    const annotations = { [keys.holdUntil]: hold ? new Date(hold.untilMs).toISOString() : null, [keys.rebind]: rebind };
    const deletionTimestamp = deleting ? '2030-01-01T00:00:00Z' : undefined;
    api.patch(this.ref(name), { metadata: { labels: { [groupLabel]: group }, annotations, deletionTimestamp } });
  }
}
