import { orphanLimits } from '../orphans/names.js';
import { limits } from './limits.js';
import { inboxPrefix, prefixes } from './names.js';

/**
 * What confines one cluster's agent on NATS: a user's permissions, and an account of its own. Permissions alone are not
 * enough. The server does not check a message's reply subject, so within the hub's account a sender could have
 * JetStream's ack published on any subject: another cluster's beat, the pulse, or the call that purges the stream.
 */

export const hubAccount = 'rollcall';
export const accountOf = (cluster: string): string => `rollcall_${cluster.replaceAll('.', '_')}`;

/** Only orphans need commands. Their imports are what makes a large fleet's accounts slow to load. */
export interface Needs {
  commands: boolean;
}

/** What an agent sends to the hub, which may answer. */
const toHub = ({ commands }: Needs): string[] => [
  prefixes.beat,
  prefixes.ask,
  prefixes.nodes,
  ...(commands ? [prefixes.inventory] : []),
];

export interface Permissions {
  publish: { allow: string[] };
  subscribe: { allow: string[] };
  /** One answer to each command. */
  allow_responses?: true;
}

export const agentPermissions = (cluster: string, needs: Needs): Permissions => ({
  publish: { allow: toHub(needs).map((prefix) => prefix + cluster) },
  subscribe: {
    allow: [
      prefixes.assignment + cluster,
      ...(needs.commands ? [prefixes.command + cluster] : []),
      `${inboxPrefix(cluster)}.>`,
    ],
  },
  ...(needs.commands && { allow_responses: true }),
});

/** What only the server can bound, for each cluster's account, in the words of its configuration. */
export const accountLimits = ({
  commands,
}: Needs): Record<'max_connections' | 'max_subscriptions' | 'max_payload', number> => ({
  // The server counts a link that died without a word for some minutes, and an agent tries a new one every few seconds.
  max_connections: 128,
  // For each connection, and a leaf node brings those of its site.
  max_subscriptions: 256,
  max_payload: 2 * (commands ? orphanLimits.pageBytes : limits.beatBytes),
});

/** How long the server remembers a request to the hub that got no answer. Its default is two minutes. */
export const answerWithin = '10s';

/** A subject that one account shares with another. A service carries answers back, and a stream does not. */
export interface Share {
  kind: 'service' | 'stream';
  subject: string;
}

/** What a cluster's account imports from the hub's. */
export const hubShares = (cluster: string, needs: Needs): Share[] => [
  ...toHub(needs).map((prefix): Share => ({ kind: 'service', subject: prefix + cluster })),
  { kind: 'stream', subject: prefixes.assignment + cluster },
];

/** All that any cluster may need, so that one with commands can be added later. */
export const hubExports = hubShares('>', { commands: true });

/** What the hub's account imports from a cluster's. */
export const commandShare = (cluster: string): Share => ({ kind: 'service', subject: prefixes.command + cluster });
