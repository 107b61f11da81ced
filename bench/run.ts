import { randomUUID } from 'node:crypto';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { describeError } from '../clients/waiting.js';
import { timeVerdicts } from './measure/verdicts.js';
import { type Options, type PhaseName, phases } from './options.js';
import { peer } from './peer/peer.js';
import { agent, status } from './phases/commands.js';
import { enrol } from './phases/enrol.js';
import { everyBeat } from './phases/every-beat.js';
import { restart } from './phases/restart.js';
import { silence } from './phases/silence.js';
import { soak } from './phases/soak.js';
import { connections, steady } from './phases/steady.js';
import { probed } from './probed/probed.js';
import { say } from './progress.js';
import { relayAlone } from './relay-alone/relay-alone.js';
import { writeReport } from './report/write.js';
import { type Entry, type Figures, type Kind, latest, readEntries, saveEntry } from './results.js';
import { FleetNotReady, Rig } from './rig.js';

/** It returns its figures, or hands them to `keep` as they grow. */
type Measure<K extends Kind, On> = (on: On, keep: (figures: Figures[K]) => void) => Promise<Figures[K] | void>;
type FleetKind = Exclude<Kind, 'peer' | 'relay-alone' | 'probed'>;

const onFleet: { [K in FleetKind]: Measure<K, Rig> } = {
  enrol,
  steady,
  agent,
  status,
  scattered: (rig) => rig.settle().then(() => timeVerdicts(rig, 'scattered', rig.options)),
  burst: (rig) => rig.settle().then(() => timeVerdicts(rig, 'burst', rig.options)),
  restart,
  connections,
  silence,
  soak,
  'every-beat': everyBeat,
};

const machine = (): string =>
  `${availableParallelism()} cores (${cpus()[0]?.model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.versions.node}`;

/** Runs phases one after another. One that fails is recorded, and the next starts on fresh processes. */
export class Run {
  failures = 0;
  private rig?: Rig;
  private readonly unsettled = new Set<number>();

  constructor(
    private readonly options: Options,
    private readonly stateDir: string,
    private readonly args: string[],
  ) {}

  async phase(name: PhaseName): Promise<void> {
    const { options, stateDir } = this;
    const tenth = Math.max(4, Math.round(options.clusters / 10));
    say(`${name}: ${phases[name]}`);
    switch (name) {
      case 'tenth':
        return this.fleet(tenth, 'enrol', 'steady');
      case 'every-beat':
        await this.fleet(tenth, name);
        return this.close();
      case 'matched': {
        const size = options.peerClusters ?? latest(readEntries(options.out), 'peer')?.clusters;
        if (size !== undefined) return this.fleet(size, 'enrol', 'scattered', 'burst');
        this.failures += 1;
        return say("  FAILED: the peer's size is not known. Run the phase peer first, or give --peer-clusters.");
      }
      case 'peer':
        await this.close();
        return this.record(name, options.peerClusters ?? options.clusters, (_, keep) => peer(options, stateDir, keep));
      case 'relay-alone':
        await this.close();
        return this.record(name, options.relayClusters, () => relayAlone(options, stateDir));
      case 'probed':
        await this.close();
        return this.record(name, options.probedClusters, () => probed(options, stateDir));
      default:
        return this.fleet(options.clusters, name);
    }
  }

  async close(): Promise<void> {
    const { rig } = this;
    this.rig = undefined;
    await rig?.close().catch((error: unknown) => say(`  the servers did not stop cleanly: ${describeError(error)}`));
  }

  private async fleet<K extends FleetKind>(size: number, ...kinds: K[]): Promise<void> {
    for (const kind of kinds) {
      await this.record(kind, size, async (_, keep) => {
        if (this.unsettled.has(size))
          throw new FleetNotReady(`The fleet of ${size} did not settle in an earlier phase`);
        if (this.rig?.size !== size) await this.close();
        this.rig ??= await Rig.open(size, this.options, this.stateDir);
        return onFleet[kind](this.rig, keep);
      });
    }
  }

  private async record<K extends Kind>(kind: K, clusters: number, measure: Measure<K, void>): Promise<void> {
    const { out, timings } = this.options;
    const at = new Date().toISOString();
    const entry: Entry<K> = { id: randomUUID(), kind, clusters, timings, at, machine: machine(), args: this.args };
    const keep = (figures: Figures[K]): void => {
      // The peer finds its own size.
      Object.assign(entry, { figures, clusters: 'size' in figures ? figures.size : clusters });
      saveEntry(out, entry);
    };
    try {
      const figures = await measure(undefined, keep);
      if (figures) keep(figures);
      if (entry.figures) say(`  ${kind} at ${entry.clusters} is saved`);
    } catch (error) {
      this.failures += 1;
      if (error instanceof FleetNotReady) this.unsettled.add(clusters);
      saveEntry(out, { ...entry, failure: describeError(error) });
      say(`  FAILED: ${describeError(error)}`);
      await this.close();
    }
    try {
      writeReport(out);
    } catch (error) {
      say(`  cannot write the report: ${describeError(error)}`);
    }
  }
}
