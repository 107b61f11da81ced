import { describeError, sleep } from '../../../clients/waiting.js';
import type { FleetStatus, Report } from '../../../reports/status/report.js';
import type { HubValues, Servers } from '../../connect.js';
import { painterFor } from '../../output/colour.js';
import { printJson, printLines, warn } from '../../output/print.js';
import { formatTable } from '../../output/table.js';
import { listClusters } from '../clusters.js';
import { StatusFollower } from './follow.js';
import { readStatus, type StatusOptions } from './index.js';
import { statusLines } from './text.js';

const everyMs = 2_000;

/** Without the times that move although nothing has happened. */
const newsIn = (status: FleetStatus): string =>
  JSON.stringify(status, (key, value: unknown) =>
    ['time', 'lastPulse', 'lastBeat'].includes(key) ? undefined : value,
  );

type Display = (report: Partial<Report> & Pick<Report, 'warnings'>) => void;

/** On a terminal: one screen, the worst first, drawn anew each time. */
const redraw: Display = ({ status, warnings }) => {
  const paint = painterFor();
  const lines = [
    ...formatTable(
      [],
      warnings.map((warning) => [{ text: `warning: ${warning}`, colour: 'yellow' }]),
      paint,
    ),
    ...(status ? statusLines(status, paint) : []),
  ];
  const room = Math.max(8, (process.stdout.rows || 24) - 1);
  const shown =
    lines.length > room ? [...lines.slice(0, room - 1), `and ${lines.length - room + 1} more lines`] : lines;
  // Home and clear; long lines are cut, not wrapped, or they would push the summary off the screen.
  process.stdout.write(`\x1b[H\x1b[J\x1b[?7l${shown.join('\n')}\n\x1b[?7h`);
};

/** Elsewhere: a whole report each time that something has changed. */
function appendChanges(output: StatusOptions['output']): Display {
  let told = { news: '', warnings: [] as string[] };
  return ({ status, warnings }) => {
    warnings.filter((warning) => !told.warnings.includes(warning)).forEach(warn);
    const news = status ? newsIn(status) : '';
    if (status && news !== told.news) {
      if (output === 'json') printJson(status, 'line');
      else printLines([status.time, ...statusLines(status, painterFor()), '']);
    }
    told = { news, warnings };
  };
}

/** Fails like `status` at first. After that it outlasts any outage, and says so. */
export async function watchStatus(
  servers: Servers<HubValues>,
  options: StatusOptions,
  signal: AbortSignal,
): Promise<void> {
  const kube = await servers.kube();
  const hub = await servers.hub();
  const onScreen = options.output === 'text' && process.stdout.isTTY && process.env.TERM !== 'dumb';
  const display = onScreen ? redraw : appendChanges(options.output);
  display(await readStatus(servers, kube, hub, listClusters(kube, hub, options.selector, { cached: true }), options));

  const follower = new StatusFollower(servers.values, kube, options, hub);
  for (await sleep(everyMs, signal); !signal.aborted; await sleep(everyMs, signal))
    display(await follower.read().catch((error: unknown) => ({ warnings: [describeError(error)] })));
  await follower.stop();
}
