import { once } from 'node:events';
import { qualifiedName } from '../../clients/kubernetes/objects.js';
import { platformNamed } from '../../platforms/index.js';
import type { Platform, PlatformName } from '../../platforms/platform.js';
import { watchFleet } from '../../sandbox/fleet.js';
import { rollcallMain } from '../../sandbox/rollcall.js';
import { type Sandbox, shellQuote, startSandbox } from '../../sandbox/sandbox.js';
import { playStory, type Shown, StoryFailed } from '../../sandbox/story.js';
import { note, printLines } from '../output/print.js';
import { stopSignal } from '../service.js';
import { Screen } from './screen.js';

function welcome({ stack, kubectl, envFile, hubUrl, consoleUrl }: Sandbox, platform: Platform): string[] {
  const kubeconfig = shellQuote(stack.env.KUBECONFIG);
  const { within } = platform.resource;
  const columns = platform.name === 'native' ? '' : ' -L rollcall.dev/state';
  return [
    '',
    `Console      ${consoleUrl}`,
    `Temporal UI  ${stack.temporal.uiUrl}`,
    `Kubeconfig   ${stack.env.KUBECONFIG}`,
    `Metrics      ${hubUrl}/metrics`,
    `Logs         ${stack.dir}`,
    '',
    'Try, in another terminal:',
    `  ${shellQuote(kubectl ?? 'kubectl')} --kubeconfig ${kubeconfig} get ${qualifiedName(platform.resource)}${within ? ` -n ${within.namespace}` : ''}${columns}`,
    `  . ${shellQuote(envFile)} && node ${shellQuote(rollcallMain)} explain eu-2`,
    '',
  ];
}

/** Runs until Ctrl-C, or with `playOnce` until the story ends. */
export async function runSandbox(platformName: PlatformName, playOnce: boolean): Promise<void> {
  const platform = platformNamed(platformName, { mirrorLeases: false, manageLifecycle: false });
  const interrupted = once(stopSignal(), 'abort').then(() => 'interrupted' as const);
  const sandbox = await Promise.race([startSandbox(platformName, note), interrupted]);

  if (sandbox !== 'interrupted') {
    printLines(welcome(sandbox, platform));
    const fleet = new Map<string, Shown>();
    const screen = new Screen(fleet);
    const watch = watchFleet(sandbox.kube, platform, fleet, (name, before) => screen.showChange(name, before));
    const story = playStory(sandbox, platform, fleet, (line) => screen.narrate(line));

    // Someone who is trying things out may well get in the story's way, and should not lose the sandbox for it.
    const playOn = async (): Promise<never> => {
      await story.catch((error: Error) => screen.narrate(`The story did not go as told: ${error.message}.`));
      screen.narrate('The fleet runs on. Ctrl-C stops everything.');
      return sandbox.broken;
    };
    try {
      const ending = await Promise.race([playOnce ? story : playOn(), sandbox.broken, interrupted]);
      if (ending !== 'interrupted') return;
    } finally {
      await watch.stop();
      await sandbox.stop();
    }
  }
  if (playOnce) throw new StoryFailed('interrupted before the story ended');
}
