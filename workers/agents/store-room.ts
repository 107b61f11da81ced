import pMap from 'p-map';
import { repeat } from '../../clients/waiting.js';
import { limits } from '../../domain/protocol/limits.js';
import { prefixes } from '../../domain/protocol/names.js';
import type { Core } from '../features/parts.js';

type Left = [subject: string, { name: string; seq: number }];

const remembered = 50 * limits.unknownNames;
const deletesAtOnce = 16;
/** Like a beat that is too large, it shows life and cannot be read. */
const standIn = 'too large to keep';

/**
 * Keeps senders from filling the store, with beats for names without a cluster object or beats that are too large. A
 * limit on the stream would not do: it discards the oldest messages, and those are the last beats of the clusters that are down.
 */
export function keepStoreFromFilling(core: Core, signal: AbortSignal): Promise<void> {
  const { store, clock, view, roster, isInCharge, metrics, log } = core;
  const unknownNames = new Map<string, Left[1]>();
  const tooLarge = new Map<string, Left[1]>();
  let forgotSome = false;
  /** As this sweep began. */
  let full = false;

  view.on('unknownName', (name, subject, seq) => {
    if (unknownNames.size === 0)
      log.warn({ name: name.slice(0, 253) }, 'the store holds a beat for a name that has no cluster object');
    if (unknownNames.size >= limits.unknownNames && !unknownNames.has(subject))
      metrics.refusedBeats.inc({ reason: 'too_many_names' });
    if (unknownNames.size < remembered || unknownNames.has(subject)) unknownNames.set(subject, { name, seq });
    else forgotSome = true;
  });
  view.follower.watch(({ subject, data }, { seq }) => {
    if (data.length <= limits.beatBytes || !subject.startsWith(prefixes.beat)) return;
    if (tooLarge.size < remembered || tooLarge.has(subject))
      tooLarge.set(subject, { name: subject.slice(prefixes.beat.length), seq });
  });

  /** A full store takes no pulse, so there may be no active replica to wait for. */
  const mayDelete = (): boolean => !signal.aborted && (full ? roster.isFresh() : isInCharge());
  const isUnknown = ([, { name }]: Left): boolean => !view.members.get(name);

  async function removeUnknown(left: Left): Promise<void> {
    if (!mayDelete()) return;
    const [subject, { seq }] = left;
    for (const noted of [unknownNames, tooLarge]) if (noted.get(subject)?.seq === seq) noted.delete(subject);
    if (isUnknown(left)) await store.remove(seq);
  }

  /** The cluster keeps a beat, or it would look silent. */
  async function shrink(left: Left): Promise<void> {
    if (!mayDelete() || isUnknown(left)) return;
    const [subject, { name, seq }] = left;
    tooLarge.delete(subject);
    if ((await store.last(subject))?.seq !== seq) return;
    log.warn({ cluster: name }, 'the store is full, so a beat that is too large gives way');
    await store.remove(seq);
    await store.put(subject, standIn);
  }

  async function sweep(): Promise<void> {
    for (const left of unknownNames) if (!isUnknown(left)) unknownNames.delete(left[0]);
    full = store.isFull();
    const surplus = [...unknownNames].slice(0, Math.max(0, unknownNames.size - (full ? 0 : limits.unknownNames)));
    await pMap([...[...tooLarge].filter(isUnknown), ...surplus], removeUnknown, { concurrency: deletesAtOnce });
    if (full) await pMap([...tooLarge], shrink, { concurrency: deletesAtOnce, stopOnError: false });
    if (forgotSome && mayDelete()) view.follower.restart();
    forgotSome &&= !mayDelete();
  }
  return repeat('keep the store from filling', () => 1_000, sweep, log, signal, clock);
}
