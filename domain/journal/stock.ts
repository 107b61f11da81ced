import type { ConditionStatus } from '../leases/disagreement.js';
import { formatSpan } from '../text/duration.js';
import { formatTime } from '../text/text.js';
import { type Outage, type Past, stillAnswered } from './past.js';
import { ofKind, type RecordOf } from './records.js';
import { gapsIn, lengthOf, type Span, touch, within } from './spans.js';

/** Where the platform's own controller and rollcall judged a cluster differently. */

export interface Difference extends Span {
  cluster: string;
  /** `kept`: the stock controller called a live cluster down. `missed`: it never noticed an outage. */
  kind: 'kept' | 'missed';
  stock: ConditionStatus;
  reason?: string;
  ended: boolean;
  evidence: string;
}

export interface Comparison {
  /** Clusters of which the journal has a stock verdict. */
  compared: number;
  /** Outages that both noticed, and how much sooner rollcall did at the median. Below zero when it was later. */
  agreed: number;
  soonerMs?: number;
  /** Calls of the stock controller that the hub could neither confirm nor refute. */
  undecided: number;
  differences: Difference[];
}

/** A time in which the condition was not True. */
interface Call extends Span {
  said: RecordOf<'stock'>;
  ended: boolean;
}

function callsOf(past: Past, nowMs: number): Call[] {
  const calls: Call[] = [];
  for (const record of past.records) {
    const open = calls.at(-1)?.ended === false ? calls.at(-1) : undefined;
    const gone = record.kind === 'verdict' && record.verdict === 'deleted';
    if (open && (gone || (record.kind === 'stock' && record.status === 'True')))
      Object.assign(open, { untilMs: Math.max(open.fromMs, record.atMs), ended: true });
    else if (!open && record.kind === 'stock' && record.status !== 'True')
      calls.push({ fromMs: record.atMs, untilMs: nowMs, said: record, ended: false });
  }
  return calls;
}

/** Why the cluster is known to have lived through a call that no outage explains. Undefined when it is not known. */
function proofOfLife(past: Past, { fromMs, untilMs, said }: Call, nowMs: number): string | undefined {
  const graceMs = past.latest.settings?.gracePeriodMs ?? 0;
  const spell = past.spells.find((each) => !each.down && each.fromMs <= fromMs && untilMs <= each.untilMs);
  // Only a whole grace period of hearing with no verdict proves that beats came.
  const proof =
    spell &&
    within(past.heard, { fromMs, untilMs: Math.min(spell.untilMs, nowMs) }).find((each) => lengthOf([each]) > graceMs);
  if (!proof || fromMs < (past.heard[0]?.fromMs ?? Infinity)) return undefined;

  const { lastBeatMs } = said;
  const beat =
    lastBeatMs === undefined
      ? ''
      : lastBeatMs < fromMs
        ? `; its last beat was ${formatSpan(fromMs - lastBeatMs)} old`
        : `; it was heard at ${formatTime(lastBeatMs)}`;
  const deaf = gapsIn(past.heard, { fromMs: fromMs - graceMs, untilMs: proof.fromMs + 1 }).at(-1);
  const lastHeardMs = deaf && past.heard.findLast((each) => each.untilMs <= deaf.fromMs)?.untilMs;
  const excuse =
    deaf && lastHeardMs
      ? `; the hub itself was deaf from ${formatTime(lastHeardMs)} to ${formatTime(deaf.untilMs)}, and heard it after that`
      : '';
  return `rollcall had it Ready throughout${excuse || beat}`;
}

export function compareWithStock(pasts: Past[], period: Span, nowMs: number): Comparison {
  const differences: Difference[] = [];
  const leadsMs: number[] = [];
  let [compared, undecided] = [0, 0];
  for (const past of pasts) {
    const firstMs = ofKind(past.records, 'stock')[0]?.atMs;
    if (firstMs === undefined) continue;
    compared += 1;
    const { cluster, outages } = past;
    const calls = callsOf(past, nowMs);

    for (const call of calls.filter((each) => touch(each, period))) {
      const { fromMs, untilMs, ended, said } = call;
      const outage = outages.find((each) => touch(each, call));
      const evidence = !outage
        ? proofOfLife(past, call, nowMs)
        : stillAnswered(outage) && !outage.eviction
          ? `rollcall found it not Ready too, but alive, and so kept it. ${outage.diagnosis}`
          : undefined;
      if (evidence)
        differences.push({
          cluster,
          kind: 'kept',
          fromMs,
          untilMs,
          ended,
          stock: said.status,
          reason: said.reason,
          evidence,
        });
      else if (outage) leadsMs.push(fromMs - outage.verdict.atMs);
      else undecided += 1;
    }

    const isMissed = (outage: Outage): boolean =>
      outage.verdict.settings?.mode === 'observe' &&
      outage.fromMs >= firstMs &&
      !calls.some((call) => touch(outage, call));
    for (const { fromMs, untilMs, end, verdict } of outages.filter((each) => touch(each, period) && isMissed(each))) {
      const evidence = `rollcall called it ${verdict.verdict} (${verdict.reason}) at ${formatTime(verdict.atMs)}`;
      differences.push({ cluster, kind: 'missed', fromMs, untilMs, ended: end !== undefined, stock: 'True', evidence });
    }
  }
  return {
    compared,
    agreed: leadsMs.length,
    soonerMs: leadsMs.sort((a, b) => a - b)[(leadsMs.length - 1) >> 1],
    undecided,
    differences: differences.sort((a, b) => a.kind.localeCompare(b.kind) || a.fromMs - b.fromMs),
  };
}
