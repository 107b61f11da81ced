import type { Command } from 'commander';

export function addOrphansCommand(_program: Command): void {}
