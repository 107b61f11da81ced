import { total } from '../measure/stats.js';
import { cpuPerBeatMs, type Figures, type Results } from '../results.js';
import { processNames, time, whole } from './format.js';

/** `parts` are milliseconds, by process or by watcher. */
interface Bar {
  label: string;
  parts: Record<string, number>;
}

interface Panel {
  title: string;
  bars: Bar[];
}

/** Okabe and Ito's palette, which the colour-blind can tell apart. */
const colours: Record<string, string> = {
  rollcall: '#0072b2',
  nats: '#56b4e9',
  temporal: '#009e73',
  apiServer: '#e69f00',
  etcd: '#d55e00',
  controllerManager: '#cc79a7',
  peer: '#8c8c8c',
};
const [width, margin, barX, barWidth, rowHeight] = [820, 20, 290, 440, 26];

const subjects = { this: 'rollcall', beside: 'The other build', peer: 'Leases, update only' };

/** A bar for each build and the peer. A lone figure takes the colour of its watcher. */
function panelOf(results: Results, title: string, of: (figures: Figures) => Bar['parts'] | number | undefined): Panel {
  const bars = (['this', 'beside', 'peer'] as const).flatMap((key): Bar[] => {
    const figures = results[key];
    const value = figures && of(figures);
    if (value === undefined) return [];
    const parts = typeof value === 'number' ? { [key === 'peer' ? key : 'rollcall']: value } : value;
    return [{ label: `${subjects[key]}, ${whole(figures?.clusters ?? results.clusters)}`, parts }];
  });
  return { title, bars };
}

const text = (x: number, y: number, content: string, more = ''): string =>
  `<text x="${x.toFixed(1)}" y="${y}"${more}>${content}</text>`;
const box = (x: number, y: number, boxWidth: number, height: number, part: string): string =>
  `<rect x="${x.toFixed(1)}" y="${y}" width="${boxWidth.toFixed(1)}" height="${height}" fill="${colours[part]}"/>`;

function drawBar({ label, parts }: Bar, y: number, pixelsPerMs: number): string[] {
  let x = barX;
  const boxes = Object.entries(parts).map(([part, ms]) => {
    const length = Math.max(0, ms * pixelsPerMs);
    x += length;
    return box(x - length, y - 14, length, 18, part);
  });
  return [text(barX - 10, y, label, ' text-anchor="end"'), ...boxes, text(x + 6, y, time(total(parts)))];
}

function drawLegend(y: number): string[] {
  let x = barX - 150;
  return Object.entries(processNames).flatMap(([part, name]) => {
    const at = x;
    x += 36 + 7 * name.length;
    return [box(at, y - 10, 11, 11, part), text(at + 16, y, name)];
  });
}

/** On a white ground of its own, so that it reads on a dark page too. */
export function chart(results: Results): string {
  const cpu = panelOf(results, 'Hub CPU per heartbeat', (figures) => cpuPerBeatMs(figures, results.timings));
  const panels = [
    cpu,
    panelOf(results, 'Deadline to Unknown, scattered deaths (p99)', ({ scattered }) => scattered?.p99Ms),
    panelOf(results, 'All fall silent, to the last Unknown', ({ silence }) =>
      silence?.reached === silence?.of ? silence?.usage.spanMs : undefined,
    ),
  ];
  const shapes: string[] = [];
  let y = 0;
  for (const panel of panels) {
    const { bars } = panel;
    if (bars.length === 0) continue;
    shapes.push(text(margin, (y += 36), panel.title, ' font-size="15" font-weight="bold"'));
    const longestMs = Math.max(Number.EPSILON, ...bars.map(({ parts }) => total(parts)));
    for (const bar of bars) shapes.push(...drawBar(bar, (y += rowHeight), barWidth / longestMs));
    if (panel === cpu) shapes.push(...drawLegend((y += rowHeight)));
  }
  const height = y + margin;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    '<title>rollcall and Lease renewal: CPU per heartbeat and verdict times. Shorter is better.</title>',
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
