import { describeWait } from '../eviction/gate.js';
import { type Beat, isLater } from '../liveness/beat.js';
import type { Evidence } from '../liveness/evidence.js';
import type { Cluster } from '../liveness/policy.js';
import { type LookReport, purposeWords } from '../protocol/looks.js';
import { formatSpan } from '../text/duration.js';
import { obstaclesOf } from '../text/obstacles.js';
import { isSameData } from '../text/same-data.js';
import { formatTime } from '../text/text.js';
import { changesBetween } from './changes.js';
import { missingWords } from './entries.js';
import type { Known } from './knowledge.js';
import type { TimelineLine, Told } from './lines.js';
import { onApproval, onIncident, onOtherAgent, onReply } from './outage-lines.js';
import type { Stepped } from './retrace.js';
import { endsInSilence } from './trace.js';
import { formatSettings, grounds, settingsOf } from './words.js';

/** The story in time order. Checkpoints and looks that found nothing new are left out, and repeats are counted. */
export function timeline(steps: Stepped[]): TimelineLine[] {
  const lines: TimelineLine[] = [];
  // A workflow that starts afresh knows nothing, but its story goes on from the one before.
  let known: Known | undefined;
  const failing = new Map<string, TimelineLine>();
  let reply: TimelineLine | undefined;
  for (const step of steps) {
    const { entry, after } = step;
    const all = [...(after.known ? learnt(known, after.known) : []), ...said(step, known)];
    for (const told of all) {
      const line = { ...told, atMs: told.atMs ?? step.atMs, runId: entry.runId, eventId: entry.eventId, times: 1 };
      const earlier = reply?.text === told.text ? reply : failing.get(told.text);
      if (earlier) earlier.times += 1;
      else lines.push(line);
      if (told.kind === 'failed' && !earlier) failing.set(told.text, line);
      if (entry.kind === 'asked') reply = earlier ?? line;
      else if (told.kind === 'ready') reply = undefined;
    }
    if (entry.kind === 'looked') failing.clear();
    known = after.gone ? undefined : (after.known ?? known);
  }
  return lines.sort((a, b) => a.atMs - b.atMs);
}

/** What the entry itself says. */
function said({ entry, before, after }: Stepped, known: Known | undefined): Told[] {
  switch (entry.kind) {
    case 'started': {
      const carried = entry.state.known && after.known ? changesBetween(known?.standing, after.known.standing) : [];
      const text = known ? 'in a run that is not here' : 'before the runs that are shown';
      return [
        ...carried.map(({ to, atMs, reason }) => ({ kind: to, atMs, reason, text })),
        { kind: 'workflow', text: `${entry.continued ? 'continued as new' : 'started'}, run ${entry.runId}` },
      ];
    }
    case 'closed':
      return [{ kind: 'workflow', text: entry.how }];
    case 'reset':
      return [
        { kind: 'workflow', text: `reset to ${formatTime(entry.toMs)} as run ${entry.runId}, which undoes nothing` },
      ];
    case 'ignored':
      return [{ kind: 'ignored', text: entry.what }];
    case 'missing':
      return [{ kind: 'missing', text: missingWords[entry.why] }];
    case 'stuck':
      return [{ kind: 'failed', text: `the workflow's own code failed: ${entry.message}` }];
    case 'failed':
      return [{ kind: 'failed', text: `could not ${purposeWords[entry.purpose]}: ${entry.message}` }];
    case 'told': {
      const { sink, what, arrived, attempts, failure } = entry;
      const trouble = failure === undefined ? '' : ` after ${attempts} attempts (${failure})`;
      return [
        {
          kind: arrived ? 'told' : 'failed',
          text: `${arrived ? 'sent' : 'gave up'} the ${sink} for ${what}${trouble}`,
        },
      ];
    }
    case 'asked':
      return onReply(entry, known?.cluster);
    case 'signal':
      if (entry.signal.name !== 'permit') return [];
      return [
        {
          kind: 'permit',
          text: entry.byHand ? 'a permit came, and not from the fleet workflow' : 'the governor allows the eviction',
        },
      ];
    case 'looked':
      if (entry.result.outcome === 'gone') return before.gone ? [] : [{ kind: 'deleted', text: 'the object is gone' }];
      return decided(entry.result, known, purposeWords[entry.purpose]);
  }
}

function decided(report: LookReport, before: Known | undefined, intent: string): Told[] {
  const { standing, cluster, evidence, outcome, unfinished } = report;
  const told = changesBetween(before?.standing, standing).map((change): Told => {
    const { to: kind, atMs, reason } = change;
    if (atMs < evidence.nowMs)
      return { kind, atMs, reason, text: 'found on the object; the look that wrote it is not in the history' };
    const text = grounds(change, standing, cluster, evidence);
    return { kind, atMs, reason, text, evidence, settings: settingsOf(cluster.policy) };
  });
  told.unshift(...onApproval(before, report));
  told.push(...onOtherAgent(before, report), ...onIncident(before, report));
  const more = obstaclesOf(report).filter(({ reason }) => reason !== 'Announced');
  const wait = more.map(({ text }) => text).join('; ') || describeWait(standing, cluster);
  if (standing.wait && standing.wait !== before?.standing.wait && standing.wait !== 'Announced')
    told.push({ kind: 'due', text: `the eviction waits. ${wait}` });
  if (outcome === 'dropped') told.push({ kind: 'dropped', text: `did not ${intent}: the evidence had changed` });
  if (unfinished !== undefined && unfinished !== before?.unfinished)
    told.push({ kind: 'unfinished', text: unfinished });
  return told;
}

/** What the workflow knows now that it did not before. */
function learnt(before: Known | undefined, after: Known): Told[] {
  const same = before?.cluster.uid === after.cluster.uid ? before : undefined;
  return [
    ...onObject(same?.cluster, after.cluster),
    ...onHearing(same?.evidence, after.evidence),
    ...onBeats(same, after),
  ];
}

function onObject(before: Cluster | undefined, after: Cluster): Told[] {
  const told: Told[] = [];
  const old = before ? settingsOf(before.policy) : {};
  const changed = Object.entries(settingsOf(after.policy)).filter(([name, value]) => old[name] !== value);
  if (changed.length > 0) told.push({ kind: 'settings', text: formatSettings(Object.fromEntries(changed)) });
  for (const text of after.problems ?? []) if (!before?.problems?.includes(text)) told.push({ kind: 'settings', text });

  const { hold } = after;
  if (!isSameData(hold, before?.hold)) {
    const text = hold ? `until ${formatTime(hold.untilMs)}${hold.reason ? ` (${hold.reason})` : ''}` : 'released';
    told.push({ kind: 'hold', text });
  }
  if (before && after.rebind !== before.rebind) told.push({ kind: 'settings', text: 'rebound: its id is forgotten' });
  if (after.deleting && !before?.deleting) told.push({ kind: 'unfinished', text: 'the object is being deleted' });
  return told;
}

function onHearing(before: Evidence | undefined, { hearing }: Evidence): Told[] {
  if (!before || before.hearing?.sinceMs === hearing?.sinceMs) return [];
  if (!hearing) return [{ kind: 'deaf', text: 'the hub cannot hear, so silence does not count' }];
  return [
    { kind: 'deaf', atMs: hearing.sinceMs, text: 'the hub hears again after a deaf spell; silence counts from here' },
  ];
}

const health = ({ healthy, reason }: Beat): string => (healthy ? 'healthy' : `unhealthy${reason ? `, ${reason}` : ''}`);

function onBeats(before: Known | undefined, after: Known): Told[] {
  const { beat } = after.evidence;
  const last = before?.evidence.beat;
  if (!beat) return [];
  const told: Told[] = [];
  const fresh = !last || isLater(beat, last);
  const atMs = last && beat.sinceMs > last.atMs ? beat.sinceMs : beat.atMs;
  if (!last) told.push({ kind: 'beat', atMs, text: `first heard: ${health(beat)}` });
  else if (fresh && endsInSilence(before))
    told.push({ kind: 'beat', atMs, text: `resumed after a gap of ${formatSpan(atMs - last.atMs)}: ${health(beat)}` });
  else if (fresh && health(beat) !== health(last)) told.push({ kind: 'beat', atMs, text: `now ${health(beat)}` });

  if (endsInSilence(after) && (fresh || !before || !endsInSilence(before)))
    told.push({ kind: 'gap', atMs: beat.atMs, text: 'the last beat before a silence' });
  return told;
}
