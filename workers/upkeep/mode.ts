import { hostname } from 'node:os';
import type { Logger } from '../../clients/log.js';
import type { Store } from '../../clients/store.js';
import { Misconfigured, repeat, sleep } from '../../clients/waiting.js';
import { standbySubject } from '../../domain/upkeep/names.js';
import { ModeGate, modeQuietMs, rivalMode, type Standby, standbyPeriodMs } from '../../domain/upkeep/mode.js';
import type { Core } from '../features/parts.js';
import type { HubSettings } from '../settings.js';

const lookEveryMs = 500;

/** Resolves once no replica of another mode runs. Until then, `tell` is given the reason. */
export async function standBy(
  store: Store,
  { reading, takeOver, streamReplicas }: HubSettings,
  tell: (why: string) => void,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  const { mode } = reading.defaults;
  const gate = new ModeGate(mode, takeOver);
  const over = new AbortController();
  let notedAtMs: number | undefined;

  async function look(): Promise<void> {
    const pulse = await store.lastPulse();
    // Reading store time is a write, which a full store refuses until a hub has started and cleared it.
    const other =
      pulse?.hub?.defaults.mode === mode
        ? undefined
        : gate.waitsFor(pulse, (await store.readStoreTime()).atMs, performance.now());
    if (!other) return over.abort();
    const why = `standing by: the hub's mode is ${other}, and this replica's is ${mode}. It takes over once none in ${other} has run for ${modeQuietMs / 1000}s`;
    tell(why);
    if (notedAtMs === undefined) log.warn(why);
    else if (performance.now() - notedAtMs < standbyPeriodMs) return;
    notedAtMs = performance.now();
    await store.put(standbySubject, JSON.stringify({ host: hostname(), mode } satisfies Standby));
  }
  const attempt = (): Promise<void> =>
    look().catch(async (error: unknown) => {
      gate.lostSight();
      await store.ensure(streamReplicas);
      throw error;
    });
  await repeat("read the hub's mode", () => lookEveryMs, attempt, log, AbortSignal.any([signal, over.signal]));
  signal.throwIfAborted();
}

/** Rejects if a replica of another mode takes the pulse, as after this one was frozen or cut off. Started again, it stands by. */
export async function keepToOneMode({ view, reading }: Core, signal: AbortSignal): Promise<void> {
  const { mode } = reading.defaults;
  for (; !signal.aborted; await sleep(lookEveryMs, signal)) {
    const moment = view.moment();
    const other = moment && rivalMode(moment.pulse, mode, moment.nowMs);
    if (other)
      throw new Misconfigured(
        `Replica ${moment.pulse?.holder} has taken over in mode ${other}, so this one, in ${mode}, stops. Give all replicas one mode.`,
      );
  }
}
