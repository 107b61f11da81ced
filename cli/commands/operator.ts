import type { Command } from 'commander';
import { addHoldCommand, addReleaseCommand } from './hold.js';
import { addPauseCommand, addResumeCommand } from './pause.js';
import { addRebindCommand } from './rebind.js';

export function addOperatorCommands(program: Command): void {
  for (const add of [addHoldCommand, addReleaseCommand, addPauseCommand, addResumeCommand, addRebindCommand])
    add(program);
}
