import type { Command } from 'commander';
import type { Agent, AgentPart } from '../../agent/agent.js';
import { waitFor } from '../../clients/waiting.js';
import { nativeDefaults } from '../../platforms/native/timings.js';
import { embeddedAddresses } from '../embedded/addresses.js';
import { logKeys, runService } from '../service.js';
import { kubeKeys, natsKeys } from '../settings/connections.js';
import { SettingError } from '../settings/errors.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';
import { version } from '../version.js';

const keys = [
  'cluster',
  'clusterId',
  'heartbeatInterval',
  'watchNodeAgents',
  'klusterlet',
  'workAgentId',
  'hubServer',
  'listen',
  ...kubeKeys,
  ...natsKeys,
  ...logKeys,
] as const;

export function addAgentCommand(program: Command): void {
  const command = program
    .command('agent')
    .description("Run in a member cluster, and send its heartbeats to the hub's NATS.");
  addSettingFlags(command, settings, keys);
  // An agent only publishes, so it has no use for a domain. It takes the flag, which commands share.
  command.options.find(({ long }) => long === '--nats-domain')?.hideHelp();
  command.action(async () => {
    const values = readSettings(command, settings, keys);
    const { cluster } = values;
    if (cluster === undefined)
      throw new SettingError("cluster is not set. Give this cluster's name with --cluster or ROLLCALL_CLUSTER.");
    const { workAgentId: agentId, hubServer, klusterlet } = values;
    if (klusterlet !== undefined && (agentId ?? hubServer) !== undefined)
      throw new SettingError('klusterlet finds workAgentId and hubServer by itself. Set it, or those two.');
    if ((agentId === undefined) !== (hubServer === undefined)) {
      throw new SettingError('workAgentId and hubServer turn on orphan handling together. Set both, or neither.');
    }
    const heartbeatIntervalMs = values.heartbeatInterval ?? nativeDefaults.heartbeatIntervalMs;

    await runService(values, async (log, signal) => {
      const { runAgent } = await import('../../agent/agent.js');
      const { NodeReporter } = await import('../../agent/nodes/reporter.js');
      const { orphanClerk } = await import('../../agent/orphans/index.js');
      const { followKlusterlet } = await import('../../agent/orphans/klusterlet.js');
      const parts = (agent: Agent): AgentPart[] => [
        ...(values.watchNodeAgents ? [new NodeReporter(agent)] : []),
        ...(agentId !== undefined && hubServer !== undefined ? [orphanClerk(agent, { agentId, hubServer })] : []),
        ...(klusterlet === undefined ? [] : [followKlusterlet(agent, klusterlet)]),
      ];
      // An agent may be started before the hub whose data directory it names.
      const addresses = await waitFor(
        'the embedded hub',
        () => Promise.resolve(values).then(embeddedAddresses),
        log,
        signal,
      );
      await runAgent(
        { ...values, ...addresses, cluster, heartbeatIntervalMs, version },
        parts,
        log.child({ cluster }),
        signal,
      );
    });
  });
}
