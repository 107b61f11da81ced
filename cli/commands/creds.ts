import type { Command } from 'commander';

export function addCredsCommand(_program: Command): void {}
