import { total } from '../measure/stats.js';
import type { Usage } from '../measure/usage.js';
import type { Timings } from '../options.js';
import { cpuPerBeatMs, type Figures, lowPointsMiB, type Wave } from '../results.js';
import { figure, mebibytes, processNames, time, whole } from './format.js';

/** One measure, for any build or the peer. */
export interface Row {
  label: string;
  show: (value: number) => string;
  of: (figures: Figures) => number | undefined;
}

type Of<T> = (figures: Figures) => T | undefined;

const row = (label: string, show: Row['show'], of: Row['of']): Row => ({ label, show, of });
const per = (amount?: number, count?: number): number | undefined =>
  amount !== undefined && count ? amount / count : undefined;

/** The sum, and then each process. */
function byProcess(
  label: string,
  show: Row['show'],
  parts: Of<Record<string, number>>,
  count: Of<number> = () => 1,
): Row[] {
  return [
    row(label, show, (figures) => {
      const all = parts(figures);
      return per(all && total(all), count(figures));
    }),
    ...Object.entries(processNames).map(([key, name]) =>
      row(`· ${name}`, show, (figures) => per(parts(figures)?.[key], count(figures))),
    ),
  ];
}

function usageRows(phase: string, usage: Of<Usage>): Row[] {
  return [
    ...byProcess(
      `${phase}: cores`,
      figure,
      (f) => usage(f)?.cpuMs,
      (f) => usage(f)?.spanMs,
    ),
    row('Not counted: cores of the load', figure, (f) => usage(f)?.loadCores),
    row('Not counted: cores of other programs', figure, (f) => usage(f)?.otherCores),
  ];
}

function waveRows(phase: string, end: string, wave: Of<Wave>): Row[] {
  const reached: Of<number> = (f) => wave(f)?.reached;
  const each = (what: string, of: Of<number>): Row =>
    row(`${phase}: ${what} per cluster`, figure, (f) => per(of(f), reached(f)));
  return [
    row(`**${phase}: to the last ${end}**`, time, (f) => wave(f)?.usage.spanMs),
    row(`${phase}: clusters that became ${end}`, whole, reached),
    ...byProcess(`${phase}: CPU per cluster`, time, (f) => wave(f)?.usage.cpuMs, reached),
    ...usageRows(phase, (f) => wave(f)?.usage),
    each('Kubernetes writes', (f) => wave(f)?.kubernetesWrites),
    each('Temporal actions', (f) => wave(f)?.temporal?.actions),
    each("Temporal's database calls", (f) => wave(f)?.temporal?.databaseCalls),
    row(`${phase}: calls that Temporal throttled`, whole, (f) => wave(f)?.temporal?.throttled),
  ];
}

const probedRows = (phase: string, key: 'steady' | 'withHanging'): Row[] => [
  ...usageRows(phase, (f) => f.probed?.[key].usage),
  row(`${phase}: answers`, whole, (f) => f.probed?.[key].answers),
  row(`${phase}: answers due`, whole, (f) => f.probed?.[key].answersDue),
];

export const rows = (timings: Timings): Row[] => [
  row('Clusters', whole, (f) => f.clusters),
  row('Clusters with a witness', whole, (f) => f.witnesses),
  ...waveRows('Enrolment', 'Ready', (f) => f.enrol),
  ...byProcess('**Steady: CPU per beat**', time, (f) => cpuPerBeatMs(f, timings)),
  ...usageRows('Steady', (f) => f.steady?.usage),
  ...byProcess('Steady: memory', mebibytes, (f) => f.steady?.usage.rssMiB),
  row("Steady: CPU of a workflow's daily renewal", time, (f) => f.renewalCpuMs && total(f.renewalCpuMs)),
  row('Steady: beats', whole, (f) => f.steady?.beats),
  row("Steady: the hub's Kubernetes writes", whole, (f) => f.steady?.kubernetesWrites),
  row('Steady: signals', whole, (f) => f.steady?.signals && total(f.steady.signals)),
  row("Steady: witnesses' trials", whole, (f) => f.steady?.witnessQuestions),
  row('Steady: Lease updates that failed', whole, (f) => f.renewals?.failures),
  row('Steady: delay of a Lease update, p99', time, (f) => f.renewals?.p99DelayMs),
  row('**Scattered: deadline to Unknown, p99**', time, (f) => f.scattered?.p99Ms),
  row('· least', time, (f) => f.scattered?.minMs),
  row('· p50', time, (f) => f.scattered?.p50Ms),
  row('· most', time, (f) => f.scattered?.maxMs),
  row('Scattered: deaths', whole, (f) => f.scattered?.deaths),
  row('Scattered: deaths with no verdict', whole, (f) => f.scattered?.missing),
  row('`rollcall status`', time, (f) => f.statusMs),
  row('`rollcall console`, to its first answer with the fleet', time, (f) => f.consoleMs),
  row('Restart: to hearing', time, (f) => f.restart?.readyMs),
  row('Restart: signals', whole, (f) => f.restart?.signals),
  ...waveRows('Silence', 'Unknown', (f) => f.silence),
  row('Silence: to the brake', time, (f) => f.restraint?.brakeMs),
  row('Silence: to the first verdict', time, (f) => f.restraint?.firstVerdictMs),
  ...waveRows('Return', 'Ready', (f) => f.return),
  row('Evictions', whole, (f) => f.evictions),
  ...['first', 'second', 'last'].map((third, index) =>
    row(`Soak: the hub's low point in the ${third} third`, mebibytes, (f) => lowPointsMiB(f)?.[index]),
  ),
  row("Soak: the hub's peak", mebibytes, (f) => f.soak && Math.max(0, ...f.soak.rssMiB)),
  row('Soak: deaths', whole, (f) => f.soak?.deaths),
  row('Soak: joins', whole, (f) => f.soak?.joins),
  ...probedRows('Probed', 'steady'),
  ...probedRows('Probed, a twentieth hanging', 'withHanging'),
  row("The hub's peak in all phases", mebibytes, (f) => f.hubPeakMiB),
  row('Live clusters called Unknown', whole, (f) => f.wrongVerdicts),
];
