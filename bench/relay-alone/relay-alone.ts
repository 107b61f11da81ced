import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { connect } from 'nats';
import { Store } from '../../clients/store.js';
import { startNats } from '../../sandbox/servers/nats.js';
import { startChild } from '../child.js';
import type { Senders } from '../load/senders.js';
import { type Profile, profileDuring, profilerArgs } from '../measure/profile.js';
import { Scrape } from '../measure/scrape.js';
import { startUsage, type Usage } from '../measure/usage.js';
import { meanBeatGapMs, type Options } from '../options.js';
import { pass, until } from '../progress.js';
import { pidsOf } from '../rig.js';
import { tunedNats } from '../tuning.js';
import type { RelayProcess } from './relay.js';

export interface RelayAlone {
  usage: Usage;
  beatsDue: number;
  beatsStored: number;
  /** Read by the relay. */
  beats: number;
  signals: Record<string, number>;
  /** From its start, over a full store. Absent if it did not hear within a minute. */
  hearingAfterMs?: number;
  hearing: boolean;
  deafSpells: number;
  longestStallMs: number;
  profile?: Profile;
}

export async function relayAlone(options: Options, stateDir: string): Promise<RelayAlone> {
  const { relayClusters: size, timings, windowMs } = options;
  const dir = join(stateDir, `relay-alone-${process.pid}`);
  const server = await startNats({ dir, ...tunedNats });
  const senders = startChild<Senders>(new URL('../load/senders.js', import.meta.url));
  const relay = startChild<RelayProcess>(new URL('relay.js', import.meta.url), profilerArgs(options));
  try {
    const nats = await connect({ servers: server.url });
    await (await Store.open(nats)).ensure(1).finally(() => nats.close());
    await senders.call('start', server.url, size, timings.intervalMs);
    await pass(meanBeatGapMs(timings), 'filling the store');

    const startMs = performance.now();
    await relay.call('start', server.url, size, timings);
    const hears = async (): Promise<boolean> => (await relay.call('report')).hearing;
    const heard = await until(hears, 60_000, () => 'waiting for the relay to hear', 250);
    const hearingAfterMs = heard ? performance.now() - startMs : undefined;
    await pass(timings.intervalMs, 'warming up');

    const [before, acksBefore] = await Promise.all([relay.call('report'), senders.call('acks')]);
    const finish = startUsage({ rollcall: relay.pid, ...pidsOf({ nats: server.process }) }, senders.pid);
    await pass(windowMs / 2, 'measuring');
    const [{ metrics, ...health }, acks] = await Promise.all([relay.call('report'), senders.call('acks')]);
    const usage = finish();
    const change = Scrape.parse(metrics).since(Scrape.parse(before.metrics));
    const target = { pid: relay.pid, name: `relay-alone-${size}` };
    return {
      usage,
      beatsDue: (size * usage.spanMs) / meanBeatGapMs(timings),
      beatsStored: acks - acksBefore,
      beats: change.total('rollcall_beats_total'),
      signals: change.by('rollcall_signals_total', 'why'),
      hearingAfterMs,
      ...health,
      profile: await profileDuring(options, target, () => pass(windowMs / 6, 'profiling')),
    };
  } finally {
    await Promise.all([senders.stop(), relay.stop(), server.stop()]);
    await rm(server.storeDir, { recursive: true, force: true });
  }
}
