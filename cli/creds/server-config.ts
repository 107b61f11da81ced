import {
  accountLimits,
  accountOf,
  agentPermissions,
  answerWithin,
  commandShare,
  hubAccount,
  hubExports,
  hubShares,
  type Needs,
  type Share,
} from '../../domain/protocol/permissions.js';

const list = (entries: string[]): string =>
  entries.length === 0 ? '[]' : `[\n${entries.map((entry) => `      ${entry}\n`).join('')}    ]`;
const exported = ({ kind, subject }: Share): string =>
  `{ ${kind}: "${subject}"${kind === 'service' ? `, response_threshold: "${answerWithin}"` : ''} }`;
const imported = (account: string, { kind, subject }: Share): string =>
  `{ ${kind}: { account: "${account}", subject: "${subject}" } }`;

const preface = `# After adding a cluster, reload nats-server twice: the first reload leaves a new account's imports idle.
`;

function clusterAccount(cluster: string, nkey: string, needs: Needs): string {
  const { publish, subscribe, allow_responses: responses = false } = agentPermissions(cluster, needs);
  const bounds = Object.entries(accountLimits(needs)).map(([name, value]) => `${name}: ${value}`);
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
    limits: { ${bounds.join(', ')} }
    imports: ${list(hubShares(cluster, needs).map((share) => imported(hubAccount, share)))}
    exports: ${list(needs.commands ? [exported(commandShare(cluster))] : [])}
  }
`;
}

/** nats-server's `accounts` block. `nkeys` maps each cluster to its user's public key, or to a `$variable`. */
export function serverConfig(hubNkey: string, nkeys: ReadonlyMap<string, string>, needs: Needs): string {
  const commanded = needs.commands ? [...nkeys.keys()] : [];
  return `${preface}accounts: {
  "${hubAccount}": {
    jetstream: enabled
    users: ${list([`{ nkey: ${hubNkey} }`])}
    exports: ${list(hubExports.map(exported))}
    imports: ${list(commanded.map((cluster) => imported(accountOf(cluster), commandShare(cluster))))}
  }
${[...nkeys].map(([cluster, nkey]) => clusterAccount(cluster, nkey, needs)).join('')}}
`;
}
