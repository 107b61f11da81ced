import { DiscardPolicy, nanos, RetentionPolicy, StorageType, type StreamConfig } from 'nats';
import { orphanLimits } from '../domain/orphans/names.js';
import { streamName, streamSubjects } from '../domain/protocol/names.js';

/** What the beat store's stream must be like, whoever made it. */

export const storeConfig = {
  name: streamName,
  description: 'rollcall: the last beat of each cluster, and the pulse',
  subjects: streamSubjects,
  storage: StorageType.File,
  max_msgs_per_subject: 1,
  discard: DiscardPolicy.Old,
  // A direct read may be answered by a replica that lags.
  allow_direct: false,
  // The server remembers each message id that a sender sets, for this long.
  duplicate_window: nanos(1_000),
} satisfies Partial<StreamConfig>;

/** Room for a pulse. */
const leastMessageBytes = 1024;

/** The largest that the hub writes is a listing of orphans. */
export const largestMessageBytes = orphanLimits.listingBytes + leastMessageBytes;

/** Why the hub cannot work on such a stream, and what to do. Undefined when it can. */
export function checkStoreConfig(config: StreamConfig): string | undefined {
  const { subjects = [], max_msg_size: largest } = config;
  const needs: [met: boolean, need: string][] = [
    [streamSubjects.every((subject) => subjects.includes(subject)), `the subjects ${streamSubjects.join(' and ')}`],
    [config.max_msgs_per_subject === 1, 'one message a subject'],
    [config.max_age <= 0 && config.max_msgs <= 0, 'no limit on age or count'],
    [config.retention === RetentionPolicy.Limits, `limits retention, not ${config.retention}`],
    [!config.discard_new_per_subject, 'discard_new_per_subject off'],
    [!config.no_ack, 'acknowledgements on'],
    [!config.sealed, 'no seal'],
    [!config.subject_transform, 'no subject transform'],
    [largest <= 0 || largest >= leastMessageBytes, `room for messages of ${leastMessageBytes} bytes at least`],
  ];
  const unmet = needs.filter(([met]) => !met).map(([, need]) => need);
  if (unmet.length === 0) return undefined;
  return `The stream ${streamName} must have ${unmet.join('; ')}. Correct it, or delete it and the hub makes a new one.`;
}
