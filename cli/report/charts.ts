import { html } from 'hono/html';
import { recoveryTimes } from '../../domain/journal/availability.js';
import type { OutageRow, Report } from '../../domain/journal/report.js';
import { gapsIn, type Span, touch, within } from '../../domain/journal/spans.js';
import { formatTime } from '../../domain/text/text.js';
import { formatLength, formatShare } from './sections.js';

/** Charts that need no script. Their positions are shares of the width, so text keeps its size on any screen. */

export type Markup = ReturnType<typeof html>;

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];
const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;
const shareOf = ({ fromMs, untilMs }: Span, atMs: number): number => (atMs - fromMs) / Math.max(1, untilMs - fromMs);

const figure = (caption: string, body: Markup): Markup =>
  html`<figure>
    <figcaption>${caption}</figcaption>
    ${body}
  </figure>`;

function stretch(period: Span, span: Span, kind: string, title: string): Markup {
  const [left, right] = [shareOf(period, span.fromMs), shareOf(period, span.untilMs)];
  return html`<i class="${kind}" style="left:${percent(left)};width:${percent(right - left)}" title="${title}"></i>`;
}

const deafSpells = (report: Report): Markup[] =>
  report.deaf.map((span) => stretch(report, span, 'deaf', `Hub deaf for ${formatLength(span.untilMs - span.fromMs)}`));

function timeAxis(period: Span): Markup {
  const steps = [
    10_000,
    minute,
    5 * minute,
    15 * minute,
    hour,
    3 * hour,
    6 * hour,
    12 * hour,
    day,
    2 * day,
    7 * day,
    14 * day,
    28 * day,
  ];
  const stepMs = steps.find((ms) => (period.untilMs - period.fromMs) / ms <= 7) ?? 364 * day;
  const [from, to] = stepMs >= day ? [5, 10] : [11, stepMs >= minute ? 16 : 19];
  const ticks: Markup[] = [];
  for (let atMs = Math.ceil(period.fromMs / stepMs) * stepMs; atMs <= period.untilMs; atMs += stepMs)
    ticks.push(html`<span style="left:${percent(shareOf(period, atMs))}">${formatTime(atMs).slice(from, to)}</span>`);
  return html`<span class="name">UTC</span>
    <div class="axis">${ticks}</div>`;
}

const legend = (kinds: Record<string, string>): Markup =>
  html`<p class="legend">
    ${Object.entries(kinds).map(([kind, words]) => html`<span><i class="${kind}"></i>${words}</span>`)}
  </p>`;

const columns = 120;

/** How many clusters were down at some moment of each slice of the period. */
export function downOverTime(report: Report): Markup {
  const stepMs = (report.untilMs - report.fromMs) / columns;
  const slices = Array.from({ length: columns }, (_, at) => {
    const slice = { fromMs: report.fromMs + at * stepMs, untilMs: report.fromMs + (at + 1) * stepMs };
    const down = gapsIn(report.deaf, slice).length > 0 ? report.outages.filter((outage) => touch(outage, slice)) : [];
    return { ...slice, down: new Set(down.map(({ cluster }) => cluster)).size };
  });
  const most = Math.max(1, ...slices.map(({ down }) => down));
  const bars = slices.map(
    ({ fromMs, down }) =>
      html`<b
        style="height:${percent(down / most)}"
        ${down > 0 ? html`class="some"` : ''}
        title="${formatTime(fromMs)}: ${down} down"
      ></b>`,
  );
  return figure(
    `Clusters that were down in each ${formatLength(stepMs)}`,
    html`<div class="chart">
        <span class="name scale"><span>${most}</span><span>0</span></span>
        <div class="columns" role="img" aria-label="At most ${most} were down">${deafSpells(report)}${bars}</div>
        ${timeAxis(report)}
      </div>
      ${legend({ down: 'Down', deaf: 'Hub deaf: unknown' })}`,
  );
}

const mostLanes = 25;

export function outageLanes(report: Report): Markup | undefined {
  const worst = report.clusters.filter(({ outages }) => outages > 0).slice(0, mostLanes);
  if (worst.length === 0) return undefined;
  const marks = ({ fromMs, untilMs, reason, eviction }: OutageRow): Markup[] => {
    const title = `${formatTime(fromMs)}, for ${formatLength(untilMs - fromMs)}: ${reason}`;
    const evicted = within([{ fromMs: eviction?.atMs ?? untilMs, untilMs }], report);
    return [
      ...within([{ fromMs, untilMs }], report).map((span) => stretch(report, span, 'down', title)),
      ...evicted.map((span) => stretch(report, span, 'evicted', title)),
    ];
  };
  const lanes = worst.map(({ cluster, outages }) => {
    const own = report.outages.filter((outage) => outage.cluster === cluster);
    return html`<span class="name" title="${cluster}">${cluster}</span>
      <div class="lane" role="img" aria-label="Outages: ${outages}">${own.map(marks)}${deafSpells(report)}</div>`;
  });
  const kinds = { down: 'Down', evicted: 'Evicted, or would have been', deaf: 'Hub deaf: unknown' };
  return figure(
    'The least available clusters',
    html`<div class="chart">${lanes}${timeAxis(report)}</div>
      ${legend(kinds)}`,
  );
}

function barChart(caption: string, bars: { name: string; value: number; label: string }[]): Markup | undefined {
  const most = Math.max(...bars.map(({ value }) => value));
  if (!(most > 0)) return undefined;
  const rows = bars.map(
    ({ name, value, label }) =>
      html`<span class="name" title="${name}">${name}</span>
        <div class="bar"><b style="width:${percent((0.75 * value) / most)}"></b>${label}</div>`,
  );
  return figure(caption, html`<div class="chart">${rows}</div>`);
}

export const downtimeByGroup = ({ groups }: Report): Markup | undefined =>
  barChart(
    'Share of the known time spent down',
    groups.slice(0, mostLanes).map(({ group = 'no group', availability = 1 }) => ({
      name: group,
      value: 1 - availability,
      label: formatShare(1 - availability),
    })),
  );

export function recoveryHistogram({ outages }: Report): Markup | undefined {
  const times = recoveryTimes(outages);
  const edges = [0, minute, 2 * minute, 5 * minute, 15 * minute, hour, 6 * hour];
  const bars = edges.map((fromMs, at) => {
    const untilMs = edges[at + 1];
    const value = times.filter((ms) => ms >= fromMs && ms < (untilMs ?? Infinity)).length;
    return { name: untilMs ? `under ${formatLength(untilMs)}` : 'longer', value, label: String(value) };
  });
  return barChart('Outages by their time to recover', bars);
}
