import type { Command } from 'commander';
import { nodeLeasePrefix } from '../../domain/nodes/leases.js';
import { isClusterName } from '../../domain/protocol/names.js';
import { logKeys, runService } from '../service.js';
import { kubeKeys } from '../settings/connections.js';
import { SettingError } from '../settings/errors.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

const keys = ['node', 'nodeLeaseDuration', 'listen', ...kubeKeys, ...logKeys] as const;

export function addNodeAgentCommand(program: Command): void {
  const command = program
    .command('node-agent')
    .description("Run on a node, and renew that node's Lease in its own cluster.");
  addSettingFlags(command, settings, keys).action(async () => {
    const values = readSettings(command, settings, keys);
    const { node, nodeLeaseDuration: nodeLeaseDurationMs } = values;
    if (node === undefined)
      throw new SettingError("node is not set. Give this node's name with --node or ROLLCALL_NODE.");
    if (!isClusterName(nodeLeasePrefix + node))
      throw new SettingError(
        `node is too long: its Lease is named ${nodeLeasePrefix}<node>, in at most 253 characters.`,
      );

    await runService(values, async (log, signal) => {
      const { runNodeAgent } = await import('../../agent/nodes/node-agent.js');
      await runNodeAgent({ ...values, node, nodeLeaseDurationMs }, log.child({ node }), signal);
    });
  });
}
