import type { Kube } from '../../clients/kubernetes/client.js';
import { isNotFound, isStatus } from '../../clients/kubernetes/errors.js';
import { describeError } from '../../clients/waiting.js';
import { appliedWorks, markKeys } from '../../domain/orphans/names.js';
import type { Outcome, Target } from '../../domain/orphans/wire.js';
import { limits } from '../../domain/protocol/limits.js';
import { cleanText } from '../../domain/text/text.js';
import { type Applied, fetchApplied, readApplied } from './record.js';
import type { RecordCache } from './cache.js';

type Result = Omit<Outcome, 'uid'>;

const done: Result = { outcome: 'done' };
const gone: Result = { outcome: 'gone' };
const conflictAttempts = 4;

/** The agent's writes. Each is tied to the version whose agent id was checked, so none can land on another's record. */
export class Edits {
  constructor(
    private readonly kube: Kube,
    private readonly cache: RecordCache,
  ) {}

  /** The status is set only before the annotation is there, so a stock agent that erases it is not fought. */
  async mark(target: Target & { ageMs: number }): Promise<Outcome> {
    const since = new Date(Date.now() - target.ageMs).toISOString();
    const annotations = { [markKeys.since]: since, [markKeys.uid]: target.uid };
    let statusSet = false;
    return this.edit(target, async (found) => {
      let record = found;
      if (record.orphanedSinceMs !== undefined) return done;
      if (!statusSet && this.cache.inheritedStartMs(record) === undefined)
        record = await this.patch(record, { status: { evictionStartTime: since } });
      statusSet = true;
      await this.patch(record, { annotations });
      return done;
    });
  }

  clear(target: Target): Promise<Outcome> {
    return this.edit(target, async (found) => {
      let record = found;
      if (record.evictionStartMs !== undefined)
        record = await this.patch(record, { status: { evictionStartTime: null } });
      if (record.orphanedSinceMs === undefined) this.cache.noteCleared(record.uid);
      else await this.patch(record, { annotations: { [markKeys.since]: null, [markKeys.uid]: null } });
      return done;
    });
  }

  delete(target: Target, leftMs: () => number): Promise<Outcome> {
    return this.edit(target, async ({ name, uid, resourceVersion }) => {
      const timeoutMs = leftMs();
      if (timeoutMs === 0) return { outcome: 'refused', why: "the hub's check is too old to act on" };
      const options = { uid, resourceVersion, timeoutMs, propagationPolicy: 'Background' } as const;
      const deletion = await this.kube.delete({ resource: appliedWorks, name }, options);
      this.cache.remove(target);
      return deletion === 'deleted' ? done : gone;
    });
  }

  private async edit({ name, uid, work }: Target, write: (record: Applied) => Promise<Result>): Promise<Outcome> {
    for (let attempts = 1; ; attempts++) {
      try {
        const record = (attempts === 1 && this.cache.get(name)) || (await fetchApplied(this.kube, name));
        if (record?.uid !== uid || record.deleting) return { uid, ...gone };
        if (record.agentId !== this.cache.agentId) return { uid, outcome: 'refused', why: "it is not this agent's" };
        if (record.work !== work) return { uid, outcome: 'refused', why: 'it belongs to another work' };
        return { uid, ...(await write(record)) };
      } catch (error) {
        if (isNotFound(error)) return { uid, ...gone };
        if (!isStatus(error, 409) || attempts >= conflictAttempts)
          return { uid, outcome: 'failed', why: cleanText(describeError(error), limits.messageBytes) };
      }
    }
  }

  private async patch(
    record: Applied,
    { status, annotations }: { status?: object; annotations?: object },
  ): Promise<Applied> {
    const { name, uid, resourceVersion } = record;
    const patch = { metadata: { uid, resourceVersion, annotations }, status };
    const object = await this.kube.patch({ resource: appliedWorks, name }, patch, { subresource: status && 'status' });
    const patched = readApplied(object) ?? record;
    if (this.cache.get(name)?.uid === uid) this.cache.put(patched);
    return patched;
  }
}
