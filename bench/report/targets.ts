import { total } from '../measure/stats.js';
import { cpuPerBeatMs, lowPointsMiB, type Results } from '../results.js';
import { figure, mebibytes, time, whole } from './format.js';

export interface Target {
  measure: string;
  target: string;
  /** Absent if it was not measured. */
  result?: string;
  /** Absent if the run has nothing to judge it against. */
  met?: boolean;
}

type Outcome = Pick<Target, 'result' | 'met'>;

const largestFleet = 100_000;
/** The release's figures. They stand in for --beside at the size and timings that they were measured with. */
const release = { silence: 4.5 * 60_000, return: 5.7 * 60_000, enrol: 5.8 * 60_000, p99Ms: 210 };
const isAsReleased = ({ clusters, timings }: Results): boolean =>
  clusters === 10_000 && timings.intervalMs === 10_000 && timings.graceMs === 40_000;

function halved(results: Results, name: 'silence' | 'return' | 'enrol'): Outcome {
  const wave = results.this[name];
  if (!wave) return {};
  const tookMs = wave.usage.spanMs;
  if (wave.reached < wave.of)
    return { result: `${whole(wave.reached)} of ${whole(wave.of)} in ${time(tookMs)}`, met: false };
  const otherMs = results.beside ? results.beside[name]?.usage.spanMs : isAsReleased(results) && release[name];
  if (!otherMs) return { result: time(tookMs) };
  return { result: `${time(tookMs)}, or ${figure(tookMs / otherMs)} of ${time(otherMs)}`, met: tookMs <= otherMs / 2 };
}

function cheaper({ this: own, peer, timings }: Results, times: number): Outcome {
  const [ours, theirs] = [own, peer ?? {}].map((figures) => cpuPerBeatMs(figures, timings));
  if (!ours) return {};
  if (!theirs) return { result: time(total(ours)) };
  const ratio = total(theirs) / total(ours);
  const result = `${time(total(ours))}, or 1/${figure(ratio)} of ${time(total(theirs))}`;
  return peer?.renewals?.held ? { result, met: ratio >= times } : { result: `${result}, but the peer fell behind` };
}

function prompt(results: Results): Outcome {
  const { scattered, witnesses } = results.this;
  if (!scattered) return {};
  if (scattered.missing > 0) return { result: `${scattered.missing} deaths had no verdict`, met: false };
  const otherMs = results.beside ? results.beside.scattered?.p99Ms : isAsReleased(results) && release.p99Ms;
  const result = time(scattered.p99Ms);
  if (!witnesses) return { result: `${result}, without witnesses` };
  return otherMs ? { result: `${result}, against ${time(otherMs)}`, met: scattered.p99Ms <= otherMs } : { result };
}

function restrained({ this: { restraint, evictions } }: Results): Outcome {
  if (!restraint) return {};
  const { brakeMs, firstVerdictMs } = restraint;
  if (brakeMs === undefined) return { result: 'the brake was never on', met: false };
  if (firstVerdictMs === undefined) return { result: `after ${time(brakeMs)}, and no verdict came` };
  const result = `after ${time(brakeMs)}, and the first verdict after ${time(firstVerdictMs)}`;
  return evictions
    ? { result: `${result}; ${evictions} evicted`, met: false }
    : { result, met: brakeMs < firstVerdictMs };
}

function flat({ this: own }: Results): Outcome {
  const lows = lowPointsMiB(own);
  if (!own.soak || !lows) return {};
  const [first = 0, , last = 0] = lows;
  const peak = Math.max(...own.soak.rssMiB);
  const result = `low points ${lows.map(whole).join(', ')} and peak ${mebibytes(peak)} in ${time(own.soak.spanMs)}`;
  return { result, met: own.soak.spanMs < 29 * 60_000 ? undefined : last <= 1.05 * first && peak < 1024 };
}

function largest(results: Results): Outcome {
  const { enrol, scattered, wrongVerdicts } = results.this;
  if (results.clusters < largestFleet || !enrol) return {};
  const cpu = cheaper(results, 25);
  const result = [
    `${whole(enrol.reached)} enrolled in ${time(enrol.usage.spanMs)}`,
    scattered && `p99 ${time(scattered.p99Ms)}`,
    cpu.result,
  ];
  const onTime = scattered && scattered.missing === 0 && scattered.p99Ms <= 1_000 && wrongVerdicts === 0;
  const checks = [enrol.reached >= largestFleet, onTime, cpu.met];
  const met = checks.includes(false) ? false : checks.includes(undefined) ? undefined : true;
  return { result: result.filter(Boolean).join('; '), met };
}

export function targets(results: Results): Target[] {
  const other = results.beside ? "the other build's" : "the release's";
  const list: [string, string, Outcome][] = [
    ['All fall silent, to the last Unknown', `half of ${other}`, halved(results, 'silence')],
    ['All return, to the last Ready', 'half', halved(results, 'return')],
    ['Enrolment', 'half', halved(results, 'enrol')],
    ['CPU per beat, against update-only Leases', '1/12', cheaper(results, 12)],
    ['Deadline to Unknown, scattered deaths, p99', 'no worse, with witnesses on', prompt(results)],
    ['An eviction is restrained, from the start of a mass outage', 'before any verdict', restrained(results)],
    ["Hub's memory over 30 minutes of churn", 'low points within 5%, and under 1 GiB', flat(results)],
    ['100,000 clusters', "enrolled and held, with p99 within 1 s, at 1/25 of a Lease's CPU", largest(results)],
  ];
  return list.map(([measure, target, outcome]) => ({ measure, target, ...outcome }));
}
