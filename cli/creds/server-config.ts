import {
  accountOf,
  agentPermissions,
  commandShare,
  hubAccount,
  hubShares,
  type Share,
} from '../../domain/protocol/permissions.js';

const list = (entries: string[]): string => `[\n${entries.map((entry) => `      ${entry}\n`).join('')}    ]`;
const exported = ({ kind, subject }: Share): string => `{ ${kind}: "${subject}" }`;
const imported = (account: string, { kind, subject }: Share): string =>
  `{ ${kind}: { account: "${account}", subject: "${subject}" } }`;

function clusterAccount(cluster: string, nkey: string): string {
  const { publish, subscribe, allow_responses: responses } = agentPermissions(cluster);
  return `  "${accountOf(cluster)}": {
    users: [
      {
        nkey: ${nkey}
        permissions: {
          publish: { allow: ${JSON.stringify(publish.allow)} }
          subscribe: { allow: ${JSON.stringify(subscribe.allow)} }
          allow_responses: ${responses}
        }
      }
    ]
    imports: ${list(hubShares(cluster).map((share) => imported(hubAccount, share)))}
    exports: ${list([exported(commandShare(cluster))])}
  }
`;
}

/** nats-server's `accounts` block. `nkeys` maps each cluster to its user's public key, or to a `$variable`. */
export function serverConfig(hubNkey: string, nkeys: ReadonlyMap<string, string>): string {
  return `accounts: {
  "${hubAccount}": {
    jetstream: enabled
    users: ${list([`{ nkey: ${hubNkey} }`])}
    exports: ${list(hubShares('>').map(exported))}
    imports: ${list([...nkeys.keys()].map((cluster) => imported(accountOf(cluster), commandShare(cluster))))}
  }
${[...nkeys].map(([cluster, nkey]) => clusterAccount(cluster, nkey)).join('')}}
`;
}
