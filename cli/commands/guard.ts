import type { Command } from 'commander';
import { stringify } from 'yaml';
import { guardBinding, guardPolicy } from '../../platforms/ocm/guard.js';

export function addGuardCommand(program: Command): void {
  program
    .command('guard')
    .description('Print the admission policy that rollcall hub --guard needs on OCM, for kubectl apply -f -.')
    .action(() => {
      const documents = [guardPolicy, guardBinding].map((object) => stringify(object, { lineWidth: 0 }));
      process.stdout.write(documents.join('---\n'));
    });
}
