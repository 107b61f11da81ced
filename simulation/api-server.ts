import type { Cluster } from '../domain/liveness/policy.js';
import { type Standing, type State, stateOf } from '../domain/liveness/standing.js';
import { checkWrite } from './safety.js';
import { Spell } from './time.js';
import type { World } from './world.js';

/** As on the native platform, a change takes two writes: the status, and then the label and taints. */
export interface ClusterObject {
  cluster: Cluster;
  version: number;
  standing?: Standing;
  label?: State;
}

export const hasDrifted = ({ standing, label }: ClusterObject): boolean =>
  standing !== undefined && label !== stateOf(standing);

/** A model of the API server: versioned objects, the pause, and a watch for each replica. */
export class ApiServer {
  readonly down: Spell;
  /** Writes meet conflicts, fail, or land and lose their answer. */
  readonly flaky: Spell;
  readonly paused: Spell;
  readonly objects = new Map<string, ClusterObject>();
  private version = 0;

  constructor(private readonly world: World) {
    this.down = new Spell(world.time);
    this.flaky = new Spell(world.time);
    this.paused = new Spell(world.time);
  }

  object(name: string): ClusterObject {
    const object = this.objects.get(name);
    if (!object) throw new Error(`the simulation has no object ${name}`);
    return object;
  }

  create(fields: Omit<Cluster, 'uid'>): void {
    const cluster = { ...fields, uid: `uid${this.version}` };
    this.world.truth.created(cluster);
    this.put({ cluster, version: 0 });
  }

  remove(name: string): void {
    this.objects.delete(name);
    this.world.truth.clusters.delete(name);
    for (const replica of this.world.replicas) replica.onObject(name);
  }

  /** A user's change. */
  edit(name: string, change: Partial<Cluster>): void {
    const object = this.object(name);
    const cluster = { ...object.cluster, ...change };
    this.world.note(() => `${name} is edited: ${JSON.stringify(change)}`);
    this.world.truth.edited(cluster);
    this.put({ ...object, cluster });
  }

  /** Something other than the hub removes what the hub wrote. */
  wipe(name: string, part: 'standing' | 'label'): void {
    this.put({ ...this.object(name), [part]: undefined });
  }

  /** The hub's write. Undefined on a conflict. */
  patch(read: ClusterObject, change: { standing: Standing } | { label: State }): ClusterObject | undefined {
    const { name } = read.cluster;
    if (this.objects.get(name)?.version !== read.version) return undefined;
    this.world.counts.writes += 1;
    this.world.note(() => `${name} is written: ${JSON.stringify(change)}`);
    checkWrite(this.world, name, 'standing' in change ? change.standing : undefined);
    return this.put({ ...read, ...change });
  }

  private put(fields: ClusterObject): ClusterObject {
    const object = { ...fields, version: ++this.version };
    this.objects.set(object.cluster.name, object);
    for (const replica of this.world.replicas) replica.onObject(object.cluster.name);
    return object;
  }
}
