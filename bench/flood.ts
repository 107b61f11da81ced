// How late other clusters' verdicts are while one agent floods. Each flood ends with the verdicts, or after three grace periods.
import { loadavg } from 'node:os';
import { Command, Option } from 'commander';
import { makeTemporaryDir } from '../sandbox/servers/temporary-dir.js';
import { startChild } from './child.js';
import type { Flood, Flooder } from './load/flooder.js';
import { memoryMiB } from './measure/usage.js';
import { timeVerdicts } from './measure/verdicts.js';
import { readOptions } from './options.js';
import { say } from './progress.js';
import { figure, mebibytes, table, time, whole } from './report/format.js';
import { Rig } from './rig.js';

const fullRates: Record<Flood['kind'], number> = { beat: 150_000, ask: 100_000, nodes: 100_000, inventory: 100_000 };
// The inventory's subject is heard only on OCM, and goes through the same code as that of the nodes.
const usual = ['beat', 'ask', 'nodes'];

const flags = new Command('node dist/bench/flood.js')
  .addOption(new Option('--subjects <subject...>', 'What to flood.').choices(usual).default(usual))
  .addOption(new Option('--rates <rate...>', 'How hard.').choices(['full', 'tenth']).default(['full', 'tenth']))
  .option('--interval <duration>', 'The heartbeat interval.', '10s')
  .option('--grace <duration>', 'The grace period.', '40s')
  .option('--nats-config <text>', "More for nats-server's configuration.")
  .parse()
  .opts<{ subjects: Flood['kind'][]; rates: string[]; interval: string; grace: string; natsConfig?: string }>();
const options = readOptions(['--deaths=3', `--interval=${flags.interval}`, `--grace=${flags.grace}`]);
const { graceMs } = options.timings;

async function measure(rig: Rig, kind: Flood['kind'], perSecond: number): Promise<string[]> {
  await rig.settle();
  say(`flooding ${kind} with ${whole(perSecond)} a second`);
  const [cluster = '', ...others] = rig.names;
  const flooder = startChild<Flooder>(new URL('load/flooder.js', import.meta.url));
  try {
    const flood = flooder.call('flood', { port: rig.stack.nats.port, kind, cluster, perSecond, forMs: 3 * graceMs });
    const watched = Object.assign(Object.create(rig) as Rig, { names: others });
    const { maxMs, wrongVerdicts } = await timeVerdicts(watched, 'burst', options);
    const [sent] = await Promise.all([flood, flooder.call('stop')]);
    const metrics = await (await fetch(`${rig.hub?.url}/metrics`)).text();
    const named = metrics.includes(`rollcall_flooding{cluster="${cluster}",subject="${kind}"} 1`);
    const { rollcall, nats = 0 } = rig.pids();
    const memory = [rollcall, nats].map((pid) => mebibytes(memoryMiB(pid, 'VmHWM')));
    return [
      kind,
      whole(sent),
      time(maxMs),
      whole(wrongVerdicts),
      named ? 'yes' : 'no',
      ...memory,
      figure(loadavg()[0] ?? 0),
    ];
  } finally {
    await flooder.stop();
  }
}

const state = await makeTemporaryDir();
const rig = await Rig.open(30, options, state.path, { config: flags.natsConfig });
try {
  const rows = [];
  for (const kind of flags.subjects)
    for (const rate of flags.rates) rows.push(await measure(rig, kind, fullRates[kind] / (rate === 'full' ? 1 : 10)));
  const head = [
    'Subject',
    'Sent a second',
    'Latest verdict',
    'Wrong verdicts',
    'Named',
    "Hub's peak",
    "NATS's peak",
    'Load',
  ];
  console.log(table(head, rows));
} finally {
  await rig.close();
  await state.remove();
}
