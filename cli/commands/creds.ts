import { type Command, Option } from 'commander';
import { isClusterName } from '../../domain/protocol/names.js';
import { accountLimits, accountOf, agentPermissions, type Needs } from '../../domain/protocol/permissions.js';
import { nscScript } from '../creds/nsc.js';
import { serverConfig } from '../creds/server-config.js';
import { warn } from '../output/print.js';
import { SettingError } from '../settings/errors.js';

interface Options extends Needs {
  output: 'server' | 'nsc' | 'json';
  keys?: string;
}

/** About as many as the hub's account can import from under an operator, where its JWT must fit in a message. */
const manyClusters = 900;

async function render(clusters: string[], { output, keys, ...needs }: Options): Promise<string> {
  if (output === 'nsc') return nscScript(clusters, needs);
  if (output === 'json') {
    const described = clusters.map((name) => ({
      name,
      account: accountOf(name),
      permissions: agentPermissions(name, needs),
      limits: accountLimits(needs),
    }));
    return `${JSON.stringify(described, null, 2)}\n`;
  }
  const { ensureKey } = await import('../creds/keys.js');
  const keyOf = (name: string): string => (keys === undefined ? `$NKEY_${name}` : ensureKey(keys, name));
  // No cluster's name holds an underscore.
  return serverConfig(keyOf('_hub'), new Map(clusters.map((name) => [name, keyOf(name)])), needs);
}

export function addCredsCommand(program: Command): void {
  program
    .command('creds')
    .description("Print the NATS accounts and permissions that confine each cluster's agent to its own subjects.")
    .argument('<name...>', 'One cluster, or the whole fleet.')
    .addOption(
      new Option('-o, --output <format>', "nats-server's configuration, a script of nsc commands, or JSON.")
        .choices(['server', 'nsc', 'json'])
        .default('server'),
    )
    .option('--keys <folder>', "Keep each user's NKey seed in this folder, making those that are missing.")
    .option('--no-commands', 'Leave out what only orphans need. A large fleet then loads much faster.')
    .action(async (names: string[], options: Options) => {
      // A list of names that was saved on Windows brings a mark and carriage returns with it.
      const clusters = [...new Set(names.map((name) => name.trim()))];
      const bad = clusters.find((name) => !isClusterName(name));
      if (bad !== undefined)
        throw new SettingError(`"${bad}" is not a cluster's name. It must be lower-case letters, digits, - and .`);
      if (options.keys !== undefined && options.output !== 'server')
        throw new SettingError(`--keys goes with -o server, not with -o ${options.output}.`);
      if (options.commands && options.output !== 'json' && clusters.length > manyClusters)
        warn(
          `NATS is slow with commands for over ${manyClusters} clusters. Unless you handle orphans, add --no-commands.`,
        );
      process.stdout.write(await render(clusters, options));
    });
}
