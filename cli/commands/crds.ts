import type { Command } from 'commander';
import { stringify } from 'yaml';
import { clusterCrd } from '../../platforms/native/crd.js';

export function addCrdsCommand(program: Command): void {
  program
    .command('crds')
    .description('Print the Cluster CRD as YAML, for kubectl apply -f -.')
    // Kubernetes reads YAML 1.1, in which more words than true and false are booleans.
    .action(() => void process.stdout.write(stringify(clusterCrd, { version: '1.1', aliasDuplicateObjects: false })));
}
