import type { Command } from 'commander';
import { addExplainCommand } from './explain.js';
import { addReplayCommand } from './replay.js';

export function addHistoryCommands(program: Command): void {
  addExplainCommand(program);
  addReplayCommand(program);
}
