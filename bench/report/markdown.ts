import { formatDuration } from '../../domain/text/duration.js';
import { cleanText } from '../../domain/text/text.js';
import { temporalParts } from '../measure/temporal-profile.js';
import { cores, type Usage } from '../measure/usage.js';
import type { Verdicts } from '../measure/verdicts.js';
import type { Entry } from '../results.js';
import { figure, mebibytes, processNames, table, time, whole } from './format.js';
import { actionsPerClusterDay, cpuPerBeatMs, type Selection, total } from './selection.js';
import { targets } from './targets.js';

/** A window in which other programs used more than this is marked. */
const quietCores = 0.15;

function targetTable(results: Selection): string {
  const rows = targets.map((each) => {
    const { ours = 'not measured', peer = '', met } = each.judge(results) ?? {};
    return [each.measure, each.target, ours, peer, met === undefined ? '' : met ? 'met' : '**missed**'];
  });
  return table(['Measure', 'Target', 'rollcall', 'Peer', 'Result'], rows);
}

function usageTable(results: Selection): string {
  const rows: string[][] = [];
  function add(what: string, size: number, usage: Usage, beats?: number): void {
    const cells = Object.keys(processNames).map((name) => {
      const [cpuMs, rssMiB = 0] = [usage.cpuMs[name], usage.rssMiB[name]];
      return cpuMs === undefined ? '' : `${(cpuMs / usage.spanMs).toFixed(3)}, ${whole(rssMiB)}`;
    });
    const busy = usage.otherCores > quietCores ? ` (other programs used ${figure(usage.otherCores)} cores)` : '';
    const perBeat = beats ? time(total(cpuPerBeatMs(usage, beats))) : '';
    rows.push([what + busy, whole(size), time(usage.spanMs), ...cells, cores(usage).toFixed(3), perBeat]);
  }
  const { clusters } = results;
  for (const entry of [results.smallest(), results.find('steady', clusters), results.find('connections', clusters)]) {
    const own = entry?.figures.connectionPerAgent ? ', a connection each' : '';
    if (entry) add(`Steady${own}`, entry.clusters, entry.figures.usage, entry.figures.beats);
  }
  const [enrol, silence] = [results.full('enrol'), results.full('silence')];
  if (enrol) add('Enrolment', clusters, enrol.usage);
  if (silence) add('All fall silent', clusters, silence.unknown.usage);
  if (silence?.ready) add('All return', clusters, silence.ready.usage);
  const everyBeat = results.find('every-beat');
  const [step] = everyBeat?.figures.steps ?? [];
  if (everyBeat && step) add('`checkpointInterval: 0s`', everyBeat.clusters, step.usage, step.beats);
  const last = everyBeat?.figures.steps.at(-1);
  if (last && last !== step) add('The same, at its last step', last.asClusters, last.usage);
  const alone = results.find('relay-alone');
  if (alone) add('Relay and NATS alone', alone.clusters, alone.figures.usage, alone.figures.beats);
  const probed = results.find('probed');
  for (const { hanging, usage, answers } of probed ? [probed.figures.steady, probed.figures.withHanging] : [])
    add(hanging > 0 ? `Probed, ${hanging} hanging` : 'Probed', probed?.clusters ?? 0, usage, answers);
  const peer = results.find('peer')?.figures;
  for (const [what, window] of [
    ['read and update', peer?.readAndUpdate],
    ['update only', peer?.updateOnly],
  ] as const) {
    if (peer && window)
      add(`Peer, ${what}${window.held ? '' : ', falling behind'}`, peer.size, window.usage, window.renewals);
  }
  const head = ['Window', 'Clusters', 'Length', ...Object.values(processNames), 'All cores', 'Per beat'];
  return `Each process has its cores, then its MiB. The load generator is left out.\n\n${table(head, rows)}`;
}

function verdictTable(results: Selection): string {
  const rows: string[][] = [];
  const peer = results.find('peer')?.figures;
  for (const kind of ['scattered', 'burst'] as const) {
    const add = (who: string, size: number, lags: Verdicts | undefined): void => {
      if (!lags) return;
      const times = [lags.minMs, lags.p50Ms, lags.p99Ms, lags.maxMs].map(time);
      const deaths = `${lags.deaths} ${kind === 'burst' ? 'at once' : 'scattered'}`;
      rows.push([who, whole(size), deaths, ...times, whole(lags.missing), whole(lags.wrongVerdicts)]);
    };
    for (const size of new Set([results.clusters, peer?.size ?? results.clusters]))
      add('rollcall', size, results.find(kind, size)?.figures);
    if (peer) add('Peer', peer.size, peer[kind]);
  }
  const head = ['Watcher', 'Clusters', 'Deaths', 'Least', 'p50', 'p99', 'Most', 'No verdict', 'Live, called Unknown'];
  return `From the deadline, a grace period after the last beat, to Unknown on the API server.\n\n${table(head, rows)}`;
}

function otherTable(results: Selection): string {
  const rows: string[][] = [];
  const steady = results.full('steady');
  if (steady) {
    const { signals, checkpointsDue, renewal } = steady;
    rows.push([
      'Checkpoints in the steady window',
      `${signals.checkpoint ?? 0}; its share is ${whole(checkpointsDue)}`,
    ]);
    const cost =
      renewal && `${time(total(renewal.cpuMs))} of CPU a cluster, measured by replacing ${renewal.sample} runs`;
    rows.push(['Daily continue-as-new and review', cost ? `${cost}; added to the CPU per heartbeat` : 'not counted']);
  }
  for (const entry of [results.smallest(), results.find('steady', results.clusters)]) {
    if (!entry) continue;
    const actions = figure(actionsPerClusterDay(entry.figures, entry.clusters));
    rows.push([`Temporal actions per cluster per day, fleet of ${whole(entry.clusters)}`, actions]);
  }
  const everyBeat = results.find('every-beat');
  const [first] = everyBeat?.figures.steps ?? [];
  if (everyBeat && first) {
    const steps = everyBeat.figures.steps.map(({ asClusters, signalledAsClusters, held, temporal }) =>
      held
        ? `holds ${whole(asClusters)}`
        : `saturated at ${whole(asClusters)} (signals for ${whole(signalledAsClusters)}, tasks wait ${time(temporal.taskWaitMs)})`,
    );
    const how = `sizes above ${whole(everyBeat.clusters)} are that fleet beating faster`;
    rows.push(['`checkpointInterval: 0s`', `${steps.join('; ')}; ${how}`]);
    rows.push(['Its actions per cluster per day', figure(actionsPerClusterDay(first, everyBeat.clusters))]);
  }
  const alone = results.find('relay-alone');
  if (alone) {
    const { beats, beatsDue, usage, hearing, hearingAfterMs, deafSpells, longestStallMs, signals } = alone.figures;
    const facts = [
      `read ${whole(beats)} of about ${whole(beatsDue)} beats on ${figure(cores(usage))} cores`,
      `relay ${mebibytes(usage.rssMiB.rollcall ?? NaN)}`,
      hearingAfterMs === undefined ? 'not hearing within a minute' : `hearing ${time(hearingAfterMs)} after its start`,
      `${deafSpells} deaf spells${hearing ? '' : ', and deaf at the end'}`,
      `${signals.overdue ?? 0} called overdue`,
      `longest stall ${time(longestStallMs)}`,
    ];
    rows.push([`Relay and NATS alone, fleet of ${whole(alone.clusters)}`, facts.join('; ')]);
  }
  const probed = results.find('probed')?.figures;
  for (const { hanging, answers, answersDue, newConnections } of probed ? [probed.steady, probed.withHanging] : []) {
    const facts = `${whole(answers)} of about ${whole(answersDue)} answers; ${whole(newConnections)} new connections`;
    rows.push([`Probes, with ${hanging} hanging`, facts]);
  }
  const status = results.full('status');
  if (status) rows.push(['`rollcall status`', `${time(status.textMs)}; with \`-o json\` ${time(status.jsonMs)}`]);
  const wrong = (['enrol', 'steady', 'scattered', 'burst', 'restart', 'connections', 'soak'] as const).flatMap(
    (kind) => {
      const count = results.full(kind)?.wrongVerdicts;
      return count === undefined ? [] : [`${kind} ${count}`];
    },
  );
  if (wrong.length > 0) rows.push(['Live clusters called Unknown', wrong.join(', ')]);
  const trials = results.find('peer')?.figures.trials ?? [];
  const tried = trials.map(({ size, held }) => `${whole(size)} ${held ? 'held' : 'fell behind'}`);
  if (tried.length > 0) rows.push(["The peer's sizes tried", tried.join('; ')]);
  return table(['Measure', 'Figure'], rows);
}

function profileSection(results: Selection): string[] {
  const parts = Object.keys(temporalParts);
  const windows = { enrol: 'Enrolment', 'every-beat': '`checkpointInterval: 0s`, last step' } as const;
  const rows = (['enrol', 'every-beat'] as const).flatMap((kind) => {
    const { clusters = 0, figures } = results.profiled(kind) ?? {};
    const profile = figures?.temporalProfile;
    const cells =
      profile && [...parts.map((part) => profile[part] ?? 0), total(profile)].map((each) => each.toFixed(2));
    return cells ? [[windows[kind], whole(clusters), ...cells]] : [];
  });
  const head = ['Window', 'Clusters', ...parts, 'All'];
  return rows.length > 0 ? [`## Temporal's profile\n\nIn cores, sampled with \`perf\`.\n\n${table(head, rows)}`] : [];
}

/** A folder's name says nothing to a reader on another machine. */
function commandOf({ args }: Entry): string {
  const folderFlags = ['--out', '--state-dir'];
  const kept = args.filter(
    (arg, at) => ![arg.split('=')[0], args[at - 1]].some((flag = '') => folderFlags.includes(flag)),
  );
  return ['npm run bench', ...(kept.length > 0 ? ['--', ...kept] : [])].join(' ');
}

/** Failures that no later run of the same phase has made good. */
function failureList({ entries }: Selection): string[] {
  const isLast = (entry: Entry): boolean =>
    entry ===
    entries.findLast(({ kind, clusters }) => kind === entry.kind && (kind === 'peer' || clusters === entry.clusters));
  return entries
    .filter((entry) => entry.failure !== undefined && isLast(entry))
    .map(
      ({ kind, clusters, failure = '' }) =>
        `- ${kind} at ${whole(clusters)}: \`${cleanText(failure, 300).replaceAll('`', "'")}\``,
    );
}

export function markdown(results: Selection): string {
  const sections = [
    `## Targets\n\n${targetTable(results)}`,
    `## CPU and memory\n\n${usageTable(results)}`,
    `## Verdict times\n\n${verdictTable(results)}`,
    `## Other figures\n\n${otherTable(results)}`,
    ...profileSection(results),
  ];
  const used = results.entries.filter((entry) => results.used.has(entry));
  const distinct = (read: (entry: Entry) => string): string[] => [...new Set(used.map(read))];
  const setting = distinct(({ timings: { intervalMs, graceMs } }) => {
    return `${whole(results.clusters)} clusters, a ${formatDuration(intervalMs)} interval and a ${formatDuration(graceMs)} grace period`;
  });
  const failures = failureList(results);
  const parts = [
    used.length === 0
      ? 'Nothing has been measured.'
      : `${setting.join()}, on ${distinct(({ machine }) => machine).join(' and ')}. The targets are set for 10,000 clusters, 10s and 40s.`,
    ...sections,
    ...(failures.length > 0 ? [`## Phases that failed\n\n${failures.join('\n')}`] : []),
    `## Commands\n\n\`\`\`sh\n${distinct(commandOf).join('\n')}\n\`\`\``,
  ];
  return `${parts.join('\n\n')}\n`;
}
