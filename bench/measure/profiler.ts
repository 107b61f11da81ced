// Loaded into the hub with --import. SIGUSR2 starts a CPU profile of each thread, and the next writes them.
import { readFileSync, writeFileSync } from 'node:fs';
import { Session } from 'node:inspector';
import { BroadcastChannel, isMainThread, threadId } from 'node:worker_threads';

const note = new URL(import.meta.url).searchParams.get('note') ?? '';
let running: { session: Session; file: string } | undefined;

function toggle(): void {
  if (!running) {
    running = { session: new Session(), file: `${readFileSync(note, 'utf8')}-${threadId}.cpuprofile` };
    running.session.connect();
    running.session.post('Profiler.enable');
    running.session.post('Profiler.start');
    return;
  }
  const { session, file } = running;
  session.post('Profiler.stop', (error, result) =>
    error ? console.error(error) : writeFileSync(file, JSON.stringify(result.profile)),
  );
  session.disconnect();
  running = undefined;
}

// Only the main thread gets signals.
const threads = new BroadcastChannel('profiler');
threads.unref();
if (isMainThread) process.on('SIGUSR2', () => (threads.postMessage('toggle'), toggle()));
else threads.onmessage = toggle;
