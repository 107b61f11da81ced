// Loaded into a measured process with --import. SIGUSR2 starts a CPU profile of each thread, and the next writes them.
import { renameSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { BroadcastChannel, isMainThread, threadId } from 'node:worker_threads';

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

// Only the main thread gets signals.
const threads = new BroadcastChannel('profiler');
threads.unref();
if (isMainThread && path) process.on('SIGUSR2', () => (threads.postMessage('toggle'), toggle(path)));
else if (path) threads.onmessage = () => toggle(`${path}.${threadId}`);
