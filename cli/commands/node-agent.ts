import type { Command } from 'commander';

export function addNodeAgentCommand(_program: Command): void {}
