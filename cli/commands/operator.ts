import type { Command } from 'commander';
import { addDoctorCommand } from './doctor.js';
import { addGuardCommand } from './guard.js';
import { addHoldCommand, addReleaseCommand } from './hold.js';
import { addImpactCommand } from './impact.js';
import { addApproveCommand, addEvictCommand, addIncidentsCommand } from './incidents.js';
import { addPauseCommand, addResumeCommand } from './pause.js';
import { addRebindCommand } from './rebind.js';
import { addStatusCommand } from './status.js';
import { addUninstallCommand } from './uninstall.js';

export function addOperatorCommands(program: Command): void {
  for (const add of [
    addStatusCommand,
    addImpactCommand,
    addHoldCommand,
    addReleaseCommand,
    addPauseCommand,
    addResumeCommand,
    addIncidentsCommand,
    addApproveCommand,
    addEvictCommand,
    addRebindCommand,
    addDoctorCommand,
    addGuardCommand,
    addUninstallCommand,
  ])
    add(program);
}
