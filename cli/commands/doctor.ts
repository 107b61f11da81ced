import type { Command } from 'commander';
import { hubKeys, withServers } from '../connect.js';
import { switchKeys } from '../operator/doctor/switches.js';
import { addOutputFlag, wantsJson } from '../output/print.js';
import { kubeKeys, natsKeys, temporalKeys } from '../settings/connections.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

const keys = [...hubKeys, ...temporalKeys, ...switchKeys] as const;
const flagKeys = [...kubeKeys, ...natsKeys, ...temporalKeys, 'platform', 'mode', ...switchKeys] as const;

export function addDoctorCommand(program: Command): void {
  const command = program
    .command('doctor')
    .description("Check the servers, rights, clocks and the platform's preconditions. It changes nothing.");
  addSettingFlags(addOutputFlag(command), settings, flagKeys).action(() =>
    withServers(readSettings(command, settings, keys), async (servers) => {
      const { runDoctor } = await import('../operator/doctor/index.js');
      if (!(await runDoctor(servers, wantsJson(command)))) process.exitCode = 1;
    }),
  );
}
