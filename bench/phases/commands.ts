import { startService } from '../../sandbox/rollcall.js';
import { until } from '../progress.js';
import type { Figures } from '../results.js';
import type { Rig } from '../rig.js';

/** Each is timed from the start of its process. */
export async function commands(rig: Rig, figures: Figures): Promise<void> {
  const startMs = performance.now();
  await rig.build.run(['status'], rig.stack.env);
  figures.statusMs = performance.now() - startMs;
  if (await rig.build.hasCommand('console')) figures.consoleMs = await timeConsole(rig);
}

async function timeConsole({ build: { main }, stack: { dir, env }, options }: Rig): Promise<number> {
  const startMs = performance.now();
  const service = await startService('console', { name: 'console', main, dir, env, until: '/healthz' });
  try {
    let problem: string | undefined;
    const showsFleet = async (): Promise<boolean> => {
      const answer = (await (await fetch(`${service.url}/api/fleet`)).json()) as { view?: object; problem?: string };
      ({ problem } = answer);
      return Boolean(answer.view);
    };
    const state = (): string => problem ?? 'the console is reading the fleet';
    if (!(await until(showsFleet, options.limitMs, state)))
      throw new Error(`The console showed no fleet within --limit: ${state()}`);
    return performance.now() - startMs;
  } finally {
    await service.process.kill();
  }
}
