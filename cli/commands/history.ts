import type { Command } from 'commander';
import { addExplainCommand } from './explain.js';
import { addReplayCommand } from './replay.js';
import { addReportCommand } from './report.js';

export function addHistoryCommands(program: Command): void {
  addExplainCommand(program);
  addReplayCommand(program);
  addReportCommand(program);
}
