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

/** Exports are private, or any account under the same operator could import them. */
const addExport = (account: string, { kind, subject }: Share): string =>
  `nsc add export --account ${account} --private${kind === 'service' ? ` --service --response-threshold ${answerWithin}` : ''} --subject '${subject}'`;

const addImport = (from: string, to: string, { subject }: Share): string[] => [
  `nsc generate activation --account ${from} --subject '${subject}' --target-account "$(key ${to})" --output-file "$tokens/${subject}"`,
  `nsc add import --account ${to} --token "$tokens/${subject}"`,
];

function clusterCommands(cluster: string, needs: Needs): string[] {
  const account = accountOf(cluster);
  const { publish, subscribe, allow_responses: responses } = agentPermissions(cluster, needs);
  const limits = accountLimits(needs);
  const command = commandShare(cluster);
  return [
    '',
    `nsc add account --name ${account}`,
    `nsc edit account --name ${account} --conns ${limits.max_connections} --subscriptions ${limits.max_subscriptions} --payload ${limits.max_payload}`,
    `nsc add user --account ${account} --name agent --allow-pub '${publish.allow.join()}' --allow-sub '${subscribe.allow.join()}'${responses ? ' --allow-pub-response' : ''}`,
    ...hubShares(cluster, needs).flatMap((share) => addImport(hubAccount, account, share)),
    ...(needs.commands ? [addExport(account, command), ...addImport(account, hubAccount, command)] : []),
    `(umask 077 && nsc generate creds --account ${account} --name agent > ${cluster}.creds)`,
  ];
}

/** A shell script that sets up the same accounts under an operator, and the hub's own if it is missing. */
export function nscScript(clusters: string[], needs: Needs): string {
  const hub = [
    `nsc add account --name ${hubAccount}`,
    `nsc edit account --name ${hubAccount} --js-disk-storage -1 --js-mem-storage -1 --js-streams -1 --js-consumer -1`,
    `nsc add user --account ${hubAccount} --name hub`,
    ...hubExports.map((share) => addExport(hubAccount, share)),
    `(umask 077 && nsc generate creds --account ${hubAccount} --name hub > _hub.creds)`,
  ];
  return [
    'set -eu',
    'tokens=$(mktemp -d)',
    `trap 'rm -r "$tokens"' EXIT`,
    `key() { nsc describe account --name "$1" --field sub | tr -d '"'; }`,
    '',
    `if ! nsc describe account --name ${hubAccount} >/dev/null 2>&1; then`,
    ...hub.map((line) => `  ${line}`),
    'fi',
    ...clusters.flatMap((cluster) => clusterCommands(cluster, needs)),
    '',
  ].join('\n');
}
