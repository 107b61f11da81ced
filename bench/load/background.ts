import { spawnSync } from 'node:child_process';

/**
 * Real agents run on other machines. These wake for each beat, so Linux is told not to interrupt a measured process
 * for them. They keep their full share of the CPU. Without `chrt` nothing changes.
 */
export function runInBackground(): void {
  spawnSync('chrt', ['--all-tasks', '--batch', '--pid', '0', String(process.pid)], { stdio: 'ignore' });
}
