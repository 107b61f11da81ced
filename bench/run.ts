import { copyFileSync, mkdirSync, readdirSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { describeError } from '../clients/waiting.js';
import { makeTemporaryDir } from '../sandbox/servers/temporary-dir.js';
import { Build } from './build.js';
import { memoryMiB } from './measure/usage.js';
import { timeVerdicts } from './measure/verdicts.js';
import { chosenPhases, type Options, type PhaseName, phases } from './options.js';
import { peer } from './peer/peer.js';
import { commands } from './phases/commands.js';
import { dropTheRest, enrol } from './phases/enrol.js';
import { outage } from './phases/outage.js';
import { restart } from './phases/restart.js';
import { soak } from './phases/soak.js';
import { steady } from './phases/steady.js';
import { probed } from './probed/probed.js';
import { say } from './progress.js';
import { writeReport } from './report/write.js';
import type { Figures, Results } from './results.js';
import { Rig } from './rig.js';

/** Each adds to the figures as it goes, so one that fails keeps what it had measured. */
const onFleet: Partial<Record<PhaseName, (rig: Rig, figures: Figures) => Promise<unknown>>> = {
  steady,
  scattered: async (rig, figures) => {
    const witnesses = figures.witnesses || rig.options.witnesses;
    figures.scattered = await timeVerdicts(rig, 'scattered', { ...rig.options, witnesses });
  },
  commands,
  restart,
  outage,
  soak,
};

const machine = (): string =>
  `${availableParallelism()} cores (${cpus()[0]?.model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`;

/** Runs the phases one after another, and writes the report after each. */
export async function run(options: Options, args: string[]): Promise<Results> {
  const { clusters, timings, out } = options;
  const chosen = chosenPhases(options);
  const builds = [Build.own, ...(options.beside ? [new Build('beside', options.beside)] : [])];
  for (const build of builds) build.check();
  mkdirSync(out, { recursive: true });
  const at = new Date().toISOString();
  const results: Results = { at, machine: machine(), args, clusters, timings, this: {}, failures: [] };

  async function attempt(what: string, work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => {
      results.failures.push(`${what}: ${describeError(error)}`);
      say(`  FAILED: ${describeError(error)}`);
    });
    writeReport(out, results);
  }

  /** The folder is for one set of servers. Only their logs are kept. */
  async function inFreshDir(name: string, work: (dir: string) => Promise<unknown>): Promise<void> {
    const dir = await makeTemporaryDir();
    await attempt(name, () => work(dir.path));
    for (const file of readdirSync(dir.path).filter((each) => each.endsWith('.log')))
      copyFileSync(join(dir.path, file), join(out, `${name}-${file}`));
    await dir.remove();
  }

  async function runFleet(build: Build, dir: string): Promise<void> {
    const figures = (results[build.name] ??= {});
    say(`enrol (${build.name}): ${phases.enrol}`);
    const rig = await Rig.open(clusters, options, dir, undefined, build);
    const notePeak = (): void => {
      figures.wrongVerdicts = rig.observer.wrongVerdicts;
      figures.hubPeakMiB = Math.max(figures.hubPeakMiB ?? 0, memoryMiB(rig.pids().rollcall, 'VmHWM'));
    };
    try {
      await enrol(rig, figures);
      notePeak();
      writeReport(out, results);
      if (figures.enrol?.reached !== clusters) await dropTheRest(rig, figures);
      figures.clusters = rig.names.length;
      for (const name of chosen) {
        const phase = onFleet[name];
        if (!phase) continue;
        notePeak();
        writeReport(out, results);
        say(`${name} (${build.name}): ${phases[name]}`);
        // A fleet that does not settle ends this build's phases.
        await rig.settle();
        await attempt(`${name} (${build.name})`, () => phase(rig, figures));
      }
      notePeak();
    } finally {
      await rig.close();
    }
  }

  if (chosen.some((name) => name === 'enrol' || name in onFleet))
    for (const build of builds) await inFreshDir(build.name, (dir) => runFleet(build, dir));
  if (chosen.includes('probed')) {
    say(`probed: ${phases.probed}`);
    await inFreshDir('probed', async (dir) => (results.this.probed = await probed(options, dir)));
  }
  if (chosen.includes('peer')) {
    say(`peer: ${phases.peer}`);
    await inFreshDir('peer', (dir) => peer(options, dir, (results.peer = {})));
  }
  return results;
}
