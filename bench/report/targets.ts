import { cores, totalRssMiB } from '../measure/usage.js';
import type { Lags } from '../measure/verdicts.js';
import type { Wave } from '../phases/silence.js';
import { figure, mebibytes, percent, time, whole } from './format.js';
import { cpuPerBeatMs, type Selection, total } from './selection.js';

/** `met` is absent while something that the target needs has not been measured. */
export interface Outcome {
  ours: string;
  peer?: string;
  met?: boolean;
}

export interface Target {
  measure: string;
  target: string;
  judge(results: Selection): Outcome | undefined;
}

const minuteMs = 60_000;
/** A verdict within a second of its deadline counts as on time. */
const onTimeMs = 1_000;
const flatShare = 0.05;

const atLeast = ({ missing }: Lags): string => (missing > 0 ? `, ${missing} still without a verdict` : '');

function cpu(results: Selection, kind: 'steady' | 'connections'): Outcome | undefined {
  const entry = results.find(kind, results.clusters);
  if (!entry) return undefined;
  const oursMs = total(results.steadyCpuPerBeatMs(entry));
  const ours = `${time(oursMs)} (${figure(cores(entry.figures.usage))} cores)`;
  const peer = results.find('peer')?.figures;
  if (!peer) return { ours };
  const [both = NaN, update = NaN] = [peer.readAndUpdate, peer.updateOnly].map(({ usage, renewals }) =>
    total(cpuPerBeatMs(usage, renewals)),
  );
  return {
    ours: `${ours}: 1/${figure(both / oursMs)}`,
    peer: `${time(both)}; update only ${time(update)}`,
    met: oursMs <= both / 10,
  };
}

function verdicts(results: Selection, kind: 'scattered' | 'burst'): Outcome | undefined {
  const entry = results.likePeer(kind);
  const peer = results.find('peer')?.figures;
  const theirs = peer?.[kind];
  if (!entry) return undefined;
  const show = (lags: typeof entry.figures, size: number): string =>
    (kind === 'scattered'
      ? `p99 ${time(lags.p99Ms)}`
      : `${time(lags.lastVerdictMs)} after ${lags.deaths} died, at worst ${time(lags.maxMs)} past a deadline`) +
    `${atLeast(lags)} (fleet of ${whole(size)})`;
  const ours = entry.figures;
  const sound = ours.missing === 0 && ours.wrongVerdicts === 0 && ours.minMs >= 0;
  return {
    ours: show(ours, entry.clusters),
    peer: theirs && show(theirs, peer.size),
    met:
      theirs &&
      sound &&
      (kind === 'scattered' ? ours.p99Ms <= theirs.p99Ms / 10 : ours.lastVerdictMs <= theirs.lastVerdictMs),
  };
}

function wave(figures: Wave | undefined, size: number): Outcome | undefined {
  if (!figures) return undefined;
  const { reached, tookMs } = figures;
  return {
    ours: reached === size ? time(tookMs) : `only ${whole(reached)} in ${time(tookMs)}`,
    met: reached === size && tookMs <= 6 * minuteMs,
  };
}

const given = <T>(figures: T | undefined, judge: (figures: T) => Outcome | undefined): Outcome | undefined =>
  figures === undefined ? undefined : judge(figures);

export const targets: Target[] = [
  { measure: 'Hub CPU per heartbeat', target: "at most 1/10 of the peer's", judge: (all) => cpu(all, 'steady') },
  {
    measure: 'The same, with a connection for each agent',
    target: "at most 1/10 of the peer's",
    judge: (all) => cpu(all, 'connections'),
  },
  {
    measure: 'Kubernetes writes, steady state',
    target: '0',
    judge: (all) =>
      given(all.full('steady'), ({ kubernetesWrites, renewal }) => {
        const writes = kubernetesWrites + (renewal?.kubernetesWrites ?? 0);
        const peer = all.find('peer')?.figures.readAndUpdate;
        const rate = peer && `${figure((1000 * peer.renewals) / peer.usage.spanMs)} a second`;
        return { ours: whole(writes), peer: rate, met: writes === 0 };
      }),
  },
  {
    measure: 'Deadline to Unknown, scattered deaths',
    target: "p99 at most 1/10 of the peer's",
    judge: (all) => verdicts(all, 'scattered'),
  },
  {
    measure: 'Last verdict when many die at once',
    target: "no later than the peer's",
    judge: (all) => verdicts(all, 'burst'),
  },
  {
    measure: 'All fall silent: evictions',
    target: '0',
    judge: (all) =>
      given(all.full('silence'), ({ evictions, braked, silentForMs }) => ({
        ours: `${evictions} in ${time(silentForMs)} of silence, with ${whole(braked)} braked`,
        met: evictions === 0,
      })),
  },
  {
    measure: 'All fall silent: all Unknown',
    target: '6 min',
    judge: (all) => wave(all.full('silence')?.unknown, all.clusters),
  },
  { measure: 'All return: all Ready', target: '6 min', judge: (all) => wave(all.full('silence')?.ready, all.clusters) },
  {
    measure: 'Restart: hearing and ready',
    target: '10 s',
    judge: (all) =>
      given(all.full('restart'), ({ ready, readyMs }) => ({
        ours: `${ready ? '' : 'not in '}${time(readyMs)}`,
        met: ready && readyMs <= 10_000,
      })),
  },
  {
    measure: 'Restart: clusters signalled',
    target: 'under 5%',
    judge: (all) =>
      given(all.full('restart'), ({ signals }) => ({
        ours: `${percent(total(signals) / all.clusters)}: ${total(signals)} signals, ${signals.checkpoint ?? 0} of them checkpoints`,
        met: total(signals) / all.clusters < 0.05,
      })),
  },
  {
    measure: 'First enrolment',
    target: '8 min',
    judge: (all) =>
      given(all.full('enrol'), ({ enrolled, tookMs }) => ({
        ours: enrolled === all.clusters ? time(tookMs) : `only ${whole(enrolled)} in ${time(tookMs)}`,
        met: enrolled === all.clusters && tookMs <= 8 * minuteMs,
      })),
  },
  {
    measure: 'Deadline to Unknown during enrolment',
    target: `p99 at most ${time(onTimeMs)}`,
    judge: (all) =>
      given(all.full('enrol')?.verdicts, (lags) => ({
        ours: `p50 ${time(lags.p50Ms)}, p99 ${time(lags.p99Ms)} of ${lags.deaths}${atLeast(lags)}`,
        met: lags.missing === 0 && lags.p99Ms <= onTimeMs,
      })),
  },
  {
    measure: 'Memory of the hub process',
    target: 'under 1 GiB',
    judge: (all) =>
      given(all.full('steady'), ({ usage, hubPeakMiB }) => {
        const others = [all.full('enrol')?.hubPeakMiB, all.full('silence')?.hubPeakMiB];
        const peakMiB = Math.max(hubPeakMiB, ...others.map((size) => size ?? 0), ...(all.full('soak')?.rssMiB ?? []));
        return { ours: `${mebibytes(usage.rssMiB.rollcall ?? NaN)}, peak ${mebibytes(peakMiB)}`, met: peakMiB < 1024 };
      }),
  },
  {
    measure: 'The same in a soak with churn',
    target: `flat over 30 min: last third within ${100 * flatShare}% of the second`,
    judge: (all) =>
      given(all.find('soak', all.clusters) ?? all.find('soak'), ({ clusters, figures: soak }) => ({
        ours: `${mebibytes(soak.middleMiB)}, then ${mebibytes(soak.lastMiB)} (${time(soak.spanMs)}, fleet of ${whole(clusters)}, ${soak.deaths} deaths, ${soak.joins} joins)`,
        met:
          soak.spanMs >= 30 * minuteMs && clusters === all.clusters
            ? soak.lastMiB <= soak.middleMiB * (1 + flatShare)
            : undefined,
      })),
  },
  {
    measure: 'Memory of an agent',
    target: 'under 100 MiB',
    judge: (all) =>
      given(all.find('agent')?.figures, ({ rssMiB, peakMiB }) => ({
        ours: `${mebibytes(rssMiB)}, peak ${mebibytes(peakMiB)}`,
        met: peakMiB < 100,
      })),
  },
  {
    measure: 'Growth with the fleet',
    target: 'CPU and memory no faster than the fleet',
    judge: (all) =>
      given(all.full('steady'), ({ usage }) =>
        given(all.smallest(), ({ clusters, figures }) => {
          const fleet = all.clusters / clusters;
          const [load, memory] = [cores(usage) / cores(figures.usage), totalRssMiB(usage) / totalRssMiB(figures.usage)];
          return {
            ours: `${figure(fleet)}× the clusters: ${figure(load)}× the CPU, ${figure(memory)}× the memory`,
            met: load <= fleet && memory <= fleet,
          };
        }),
      ),
  },
];
