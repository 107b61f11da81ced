import type { Command } from 'commander';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';

const keys = ['platform'] as const;

export function addSandboxCommand(program: Command): void {
  const command = program
    .command('sandbox')
    .description('Start real local servers, a hub and a small fleet, and watch clusters fail and return.')
    .option('--once', 'Play the story and exit, with a non-zero code if it did not happen.');
  addSettingFlags(command, settings, keys).action(async ({ once }: { once?: boolean }) => {
    const { platform } = readSettings(command, settings, keys);
    const { runSandbox } = await import('../sandbox/run.js');
    await runSandbox(platform, once === true);
    // Whatever was still starting when Ctrl-C came ends with this process.
    process.stdout.write('', () => process.exit(0));
  });
}
