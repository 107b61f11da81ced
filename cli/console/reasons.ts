import { JournalStream } from '../../clients/journal.js';
import { describeError } from '../../clients/waiting.js';
import type { RecordOf } from '../../domain/journal/records.js';
import type { HubValues, Servers } from '../connect.js';
import type { Voice } from '../output/print.js';
import { hubTimeMs } from '../operator/clock.js';

type Lifted = Omit<RecordOf<'release'>, 'atMs'> | Omit<RecordOf<'resume'>, 'atMs'>;

/** A release or a resume leaves nothing in Kubernetes that could carry its reason, so the journal keeps it. */
export async function keepReason(servers: Servers<HubValues>, lifted: Lifted, { warn }: Voice): Promise<void> {
  try {
    await new JournalStream(await servers.store()).append({ ...lifted, atMs: await hubTimeMs(servers) });
  } catch (error) {
    warn(`The journal did not take the reason: ${describeError(error)}`);
  }
}
