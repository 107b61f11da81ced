import type { Command } from 'commander';
import { hubFlagKeys, hubKeys, withServers } from '../connect.js';
import { parserOf } from '../operator/flags.js';
import { printLines } from '../output/print.js';
import { logKeys, runService } from '../service.js';
import { temporalKeys } from '../settings/connections.js';
import { SettingError } from '../settings/errors.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';
import { flag, type HostPort, hostPort } from '../settings/types.js';

const ownKeys = [...temporalKeys, 'temporalUiUrl', ...logKeys] as const;

export function addConsoleCommand(program: Command): void {
  const command = program
    .command('console')
    .description('Serve a web page of the fleet on loopback. It reads and acts with your own credentials.')
    // No setting, since a settings file may be the hub's too, whose `listen` is for every interface.
    .option(
      '--listen <host:port>',
      'A loopback address. (default: 127.0.0.1:7655, or a free port)',
      parserOf(hostPort()),
    )
    .option('--read-only [true|false]', 'Hide and refuse every action.', parserOf(flag()));
  addSettingFlags(command, settings, [...hubFlagKeys, ...ownKeys]).action(
    async ({ listen, readOnly = false }: { listen?: HostPort; readOnly?: boolean }) => {
      const values = readSettings(command, settings, [...hubKeys, ...ownKeys]);
      const [{ consoleApp }, { isLoopback }, { serveConsole }, { openBackend }] = await Promise.all([
        import('../../console/app.js'),
        import('../../console/access.js'),
        import('../../console/server.js'),
        import('../console/backend.js'),
      ]);
      if (listen && !isLoopback(listen.host)) {
        throw new SettingError(
          `The console acts with your credentials, so it listens only on loopback, and ${listen.host} is not. ` +
            'From another machine, use a tunnel such as ssh -L.',
        );
      }
      await withServers(values, async (servers) => {
        const backend = await openBackend(servers);
        await runService(values, async (log, signal) => {
          const server = await serveConsole(consoleApp(backend, readOnly, log), listen);
          printLines([`Console  ${server.url}${readOnly ? '  (read-only)' : ''}`]);
          if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
          server.stop();
        });
      });
    },
  );
}
