import type { CallOptions, Selection } from '../../clients/kubernetes/client.js';
import { KubeError } from '../../clients/kubernetes/errors.js';
import type { DraftObject, KubeObject, Ref, Resource } from '../../clients/kubernetes/objects.js';
import type { Objects } from '../../clients/kubernetes/port.js';
import { noAnswer, type Process } from '../process.js';
import { Spell } from '../time.js';
import type { Stage } from '../stage.js';
import { isSelected, keyOf, VirtualWatch } from './watch.js';

const conflict = new KubeError(409, 'Conflict', 'the object has been modified');
const alreadyExists = new KubeError(409, 'AlreadyExists', 'the object already exists');
const notFound = new KubeError(404, 'NotFound', 'there is no such object');
const refused = new KubeError(500, 'InternalError', 'the write was refused');

type Fields = Record<string, unknown>;
const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A JSON merge patch. It changes neither argument, so that readers can share one copy of an object. */
function merged(target: unknown, patch: unknown): unknown {
  if (!isFields(patch)) return patch;
  const result = isFields(target) ? { ...target } : {};
  for (const [field, value] of Object.entries(patch)) {
    if (value === null) delete result[field];
    else if (value !== undefined) result[field] = merged(result[field], value);
  }
  return result;
}

/** The API server: versioned objects of any resource, merge patches with preconditions, and watches. */
export class VirtualApiServer {
  readonly down: Spell;
  /** The hub's writes meet conflicts, fail, or land and lose their answer. */
  readonly flaky: Spell;
  readonly watches = new Set<VirtualWatch>();
  /** Told of each patch of a hub's that lands. */
  onPatched?: (resource: Resource, object: KubeObject) => void;
  /** Told of each object that a hub deletes. */
  onDeleted?: (ref: Ref) => void;
  private readonly collections = new Map<string, Map<string, KubeObject>>();
  private version = 0;

  constructor(private readonly world: Stage) {
    this.down = new Spell(world.time);
    this.flaky = new Spell(world.time);
  }

  stop(forMs: number): void {
    this.down.begin(forMs);
    for (const watch of this.watches) watch.disconnect();
  }

  get(ref: Ref): KubeObject | undefined {
    return this.collection(ref.resource).get(keyOf(ref));
  }

  list(resource: Resource, selection: Selection): KubeObject[] {
    return [...this.collection(resource).values()].filter((object) => isSelected(object, selection));
  }

  create(resource: Resource, draft: DraftObject): KubeObject {
    const object = merged(draft, { metadata: { uid: `uid${this.version}` } }) as KubeObject;
    // Nothing reads Events.
    if (resource.kind === 'Event') return object;
    if (this.get({ resource, ...object.metadata })) throw alreadyExists;
    return this.put(resource, object);
  }

  patch(ref: Ref, patch: object): KubeObject {
    const found = this.get(ref);
    if (!found) throw notFound;
    const object = merged(found, patch) as KubeObject;
    const { uid, resourceVersion } = object.metadata;
    if (uid !== found.metadata.uid || resourceVersion !== found.metadata.resourceVersion) throw conflict;
    return this.put(ref.resource, object);
  }

  /** At once, whatever finalizers it has. */
  remove(ref: Ref): 'deleted' | 'absent' {
    if (!this.collection(ref.resource).delete(keyOf(ref))) return 'absent';
    for (const watch of this.watches) watch.tell(ref.resource, keyOf(ref), undefined);
    return 'deleted';
  }

  portFor(process: Process): Objects {
    const { world } = this;
    const reachable = (): boolean => !this.down.on;
    const call = <T>({ signal, timeoutMs = 5_000 }: CallOptions = {}, serve: () => T): Promise<T> =>
      process.call({ reachable, signal, timeoutMs }, serve);
    const write = <T>(options: CallOptions | undefined, serve: () => T): Promise<T> =>
      call(options, () => {
        const mishap = this.flaky.on ? world.random.pick([conflict, refused, noAnswer, null, null]) : null;
        if (mishap && mishap !== noAnswer) throw mishap;
        const answer = serve();
        if (mishap) throw mishap;
        return answer;
      });
    return {
      get: (ref, options) => call(options, () => this.get(ref)),
      list: (resource, options = {}) =>
        call(options, () => ({ items: this.list(resource, options), resourceVersion: String(this.version) })),
      currentVersion: (_resource, options) => call(options, () => String(this.version)),
      create: (resource, draft, options) => write(options, () => this.create(resource, draft)),
      patch: (ref, patch, options) =>
        write(options, () => {
          const object = this.patch(ref, JSON.parse(JSON.stringify(patch)) as object);
          this.onPatched?.(ref.resource, object);
          return object;
        }),
      delete: (ref, options) =>
        write(options, () => {
          const uid = this.get(ref)?.metadata.uid;
          if (uid === undefined) return 'absent';
          if (uid !== (options?.uid ?? uid)) return 'replaced';
          this.onDeleted?.(ref);
          return this.remove(ref);
        }),
      watch: (options) => new VirtualWatch(world, this, process, options),
    };
  }

  private collection({ group, plural }: Resource): Map<string, KubeObject> {
    const name = `${plural}.${group}`;
    if (!this.collections.has(name)) this.collections.set(name, new Map());
    return this.collections.get(name) as Map<string, KubeObject>;
  }

  private put(resource: Resource, fields: KubeObject): KubeObject {
    const object = { ...fields, metadata: { ...fields.metadata, resourceVersion: String(++this.version) } };
    const key = keyOf(object.metadata);
    this.collection(resource).set(key, object);
    for (const watch of this.watches) watch.tell(resource, key, object);
    return object;
  }
}
