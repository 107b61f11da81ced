// Loaded into a measured process with --import. SIGUSR2 starts a CPU profile of its main thread, and the next writes it.
import { renameSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { isMainThread } from 'node:worker_threads';

const path = new URL(import.meta.url).searchParams.get('to');
let session: Session | undefined;

function toggle(file: string): void {
  if (!session) {
    session = new Session();
    session.connect();
    session.post('Profiler.enable');
    session.post('Profiler.start');
    return;
  }
  session.post('Profiler.stop', (error, result) => {
    if (error) return console.error(error);
    writeFileSync(`${file}.new`, JSON.stringify(result.profile));
    renameSync(`${file}.new`, file);
  });
  session.disconnect();
  session = undefined;
}

if (isMainThread && path) process.on('SIGUSR2', () => toggle(path));
