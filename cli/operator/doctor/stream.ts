import { DiscardPolicy, StorageType, type StreamInfo } from 'nats';
import { asNatsError, hasApiCode } from '../../../clients/nats-errors.js';
import { checkStoreConfig, largestMessageBytes } from '../../../clients/store-config.js';
import { type Store, StoreFull } from '../../../clients/store.js';
import { allowances, safeReplicas } from '../../../clients/streams.js';
import { describeError } from '../../../clients/waiting.js';
import { streamName, streamSubjects } from '../../../domain/protocol/names.js';
import { failed, type Finding, orOk, warning } from './finding.js';

const theStream = `the stream ${streamName}`;
const edit = (flags: string): string => `Run nats stream edit ${streamName} ${flags}.`;
const remake = `Run nats stream rm ${streamName}, and the hub makes a new one. No verdict is lost.`;
const raiseLimits = "Raise the account's JetStream limits, or remove what it no longer needs.";

/** Two replicas, one that is being replaced, and a command. */
const consumersNeeded = 4;

/** Whether a hub could make the stream, which does not exist yet. */
export async function checkAccount({ manager }: Store): Promise<Finding[]> {
  const takers = await Promise.all(streamSubjects.map((subject) => manager.streams.names(subject).next()));
  const [taker] = takers.flat();
  if (taker !== undefined) {
    const fix = 'Take rollcall.v1 out of that stream, or give rollcall an account of its own.';
    return [failed(`the stream ${taker} takes the subjects that ${streamName} needs`, fix)];
  }
  const room = (await allowances(manager, 'auto')).some(
    ([, { streams, storage, limits }]) =>
      (limits.max_streams <= 0 || streams < limits.max_streams) &&
      (limits.max_storage < 0 || storage < limits.max_storage),
  );
  return room ? [] : [failed(`the account has no room for ${theStream}`, raiseLimits)];
}

export async function checkStream(store: Store, stream: StreamInfo): Promise<Finding[]> {
  const fault = checkStoreConfig(stream.config);
  if (fault !== undefined) return [failed(`${theStream} is not as the hub needs it`, fault)];
  const findings = [...(await tryOut(store)), ...checkCopies(stream), ...checkRisks(stream)];
  return orOk(findings, `${theStream} is as the hub needs it`);
}

/** Writes and reads as a hub does. A user who may do neither learns nothing here. */
async function tryOut(store: Store): Promise<Finding[]> {
  try {
    await store.readStoreTime();
    await (await store.openFeed(new AbortController().signal, () => undefined)).close();
    return [];
  } catch (error) {
    if (error instanceof StoreFull) {
      const fix =
        "A running hub deletes what senders should not have stored. If that is not enough, raise the stream's max_bytes or the account's storage.";
      return [failed(`${theStream} or its account is full`, fix)];
    }
    if (!asNatsError(error)?.api_error) return [];
    const fix = hasApiCode(error, 'tooManyConsumers')
      ? `Allow the stream and the account ${consumersNeeded} consumers, and one more for each replica past two.`
      : `Read the NATS servers' logs, and nats stream info ${streamName}.`;
    return [failed(`${theStream} cannot be used: ${describeError(error)}`, fix)];
  }
}

function checkCopies({ config: { num_replicas: copies }, cluster }: StreamInfo): Finding[] {
  // A server on its own names itself as the leader, and as the cluster too if it is a leaf node.
  if (!cluster?.name || cluster.name === cluster.leader) return [];
  if (copies < safeReplicas) {
    const message = `${theStream} has ${copies} of ${safeReplicas} replicas, so losing one server makes the hub deaf`;
    return [warning(message, `${edit(`--replicas ${safeReplicas}`)} The hub can keep running.`)];
  }
  const offline = (cluster.replicas ?? []).filter((peer) => peer.offline).map(({ name }) => name);
  if (offline.length === 0) return [];
  const fix = 'Start those servers, or mend their routes to the others.';
  return [warning(`${offline.length} of the ${copies} replicas of ${theStream} are offline`, fix, offline)];
}

/** Settings of a stream that was made by hand, on which the hub runs but may come to harm. */
function checkRisks({ config }: StreamInfo): Finding[] {
  const { max_msg_size: largest, max_consumers: consumers } = config;
  const risks: [present: boolean, message: string, fix: string][] = [
    [config.storage !== StorageType.File, 'is kept in memory', remake],
    [
      config.max_bytes > 0 && config.discard === DiscardPolicy.Old,
      "drops its oldest messages when it is full, and those are clusters' last beats",
      edit('--discard new'),
    ],
    [config.deny_delete, 'denies deletes, so the beats of unknown names pile up', remake],
    [config.allow_rollup_hdrs, 'allows rollups, so any agent can empty it', edit('--no-allow-rollup')],
    [largest > 0 && largest < largestMessageBytes, `refuses messages over ${largest} bytes`, edit('--max-msg-size=-1')],
    [
      consumers > 0 && consumers < consumersNeeded,
      `allows ${consumers} of the ${consumersNeeded} consumers that a hub needs`,
      remake,
    ],
  ];
  return risks.filter(([present]) => present).map(([, message, fix]) => warning(`${theStream} ${message}`, fix));
}
