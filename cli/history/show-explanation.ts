import type { Explanation } from '../../domain/history/explain.js';
import type { TimelineLine } from '../../domain/history/lines.js';
import { formatSettings } from '../../domain/history/words.js';
import { formatSpan } from '../../domain/text/duration.js';
import { formatTime } from '../../domain/text/text.js';
import { formatRelative } from '../../domain/text/age.js';
import type { Paint } from '../output/colour.js';
import { type Cell, formatTable } from '../output/table.js';
import { axis, bar, colourOf, legend } from './bar.js';

/** Below this, a difference between the clocks cannot be told from the beat's time in transit. */
const skewWorthTellingMs = 1_000;

function skew({ clockSkewMs: ms, lastBeat }: Explanation): string {
  if (ms === undefined) return lastBeat ? 'unknown: its beats carry no sentAt' : 'unknown';
  if (Math.abs(ms) < skewWorthTellingMs) return "within 1s of the store's";
  return `${formatSpan(Math.abs(ms))} ${ms > 0 ? 'ahead of' : 'behind'} the store's, which decides nothing`;
}

function row({ atMs, kind, reason, text, times }: TimelineLine): Cell[] {
  const told = `${reason ? `${reason}: ` : ''}${text}${times > 1 ? ` (${times} times)` : ''}`;
  return [
    formatTime(atMs),
    { text: kind, colour: kind === 'failed' || kind === 'missing' ? 'red' : colourOf(kind) },
    told,
  ];
}

/** `live` is false for a file, whose last event is not now. */
export function showExplanation(explanation: Explanation & { url?: string }, live: boolean, paint: Paint): string[] {
  const { cluster, state, sinceMs, reason, message, lastBeat, beating, settings, next, failing, url } = explanation;
  const { changes, fromMs, untilMs, diagnosis, obstacles, hub, missing } = explanation;
  const when = (atMs: number): string => formatTime(atMs) + (live ? ` (${formatRelative(atMs, untilMs)})` : '');
  const beat =
    lastBeat &&
    [
      when(lastBeat.atMs),
      lastBeat.healthy ? 'healthy' : 'unhealthy',
      ...(lastBeat.agentVersion ? [`agent ${lastBeat.agentVersion}`] : []),
    ].join(', ') + (beating ? '; later beats that are on time are not in the history' : '');

  const facts: [string, Cell][] = [
    ['Cluster:', cluster],
    ['State:', { text: state + (sinceMs === undefined ? '' : ` since ${when(sinceMs)}`), colour: colourOf(state) }],
    ['Reason:', reason && `${reason}: ${message}`],
    ['Diagnosis:', diagnosis],
    ['Hub:', hub && { text: hub, colour: 'red' }],
    ['Last beat:', beat ?? 'none'],
    ["Agent's clock:", skew(explanation)],
    ['Next:', next.what + (next.atMs === undefined ? '' : ` at ${when(next.atMs)}`)],
    ...obstacles.map((text, at): [string, Cell] => [at === 0 ? 'In the way:' : '', text]),
    ['Failing:', failing && { text: failing, colour: 'red' }],
    ['Settings:', settings && formatSettings(settings)],
    ['History:', url],
    ...missing.map((text, at): [string, Cell] => [at === 0 ? 'Incomplete:' : '', { text, colour: 'yellow' }]),
  ];
  return [
    ...formatTable(
      [],
      facts.filter(([, value]) => value !== undefined),
      paint,
    ),
    ...(changes.length > 0
      ? [
          '',
          bar(changes, fromMs, untilMs, paint),
          axis(formatTime(fromMs), formatTime(untilMs)),
          legend(changes, paint),
        ]
      : []),
    '',
    ...formatTable(['TIME', 'WHAT', 'DETAIL'], explanation.timeline.map(row), paint),
  ];
}
