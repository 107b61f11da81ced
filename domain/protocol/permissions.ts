import { inboxPrefix, prefixes } from './names.js';

/**
 * What confines one cluster's agent on NATS: a user's permissions, and an account of its own. Permissions alone are not
 * enough. The server does not check a message's reply subject, so within the hub's account a sender could have
 * JetStream's ack published on any subject: another cluster's beat, the pulse, or the call that purges the stream.
 */

export const hubAccount = 'rollcall';
export const accountOf = (cluster: string): string => `rollcall_${cluster.replaceAll('.', '_')}`;

/** What an agent sends to the hub, which may answer. */
const toHub = [prefixes.beat, prefixes.ask, prefixes.nodes, prefixes.inventory];

export interface Permissions {
  publish: { allow: string[] };
  subscribe: { allow: string[] };
  /** One answer to each command. */
  allow_responses: true;
}

export const agentPermissions = (cluster: string): Permissions => ({
  publish: { allow: toHub.map((prefix) => prefix + cluster) },
  subscribe: { allow: [prefixes.assignment + cluster, prefixes.command + cluster, `${inboxPrefix(cluster)}.>`] },
  allow_responses: true,
});

/** A subject that one account shares with another. A service carries answers back, and a stream does not. */
export interface Share {
  kind: 'service' | 'stream';
  subject: string;
}

/** What a cluster's account imports from the hub's. With `>` for a name, all that the hub's account exports. */
export const hubShares = (cluster: string): Share[] => [
  ...toHub.map((prefix): Share => ({ kind: 'service', subject: prefix + cluster })),
  { kind: 'stream', subject: prefixes.assignment + cluster },
];

/** What the hub's account imports from a cluster's. */
export const commandShare = (cluster: string): Share => ({ kind: 'service', subject: prefixes.command + cluster });
