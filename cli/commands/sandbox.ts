import type { Command } from 'commander';

export function addSandboxCommand(_program: Command): void {}
