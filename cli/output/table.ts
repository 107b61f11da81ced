import { escapeControls } from '../../clients/log.js';
import { type Colour, type Paint, plain } from './colour.js';

export type Cell = string | undefined | { text: string; colour?: Colour };

const gap = '   ';

/** Lines in kubectl's style, with `-` for an empty cell. Text from outside cannot act on the terminal. */
export function formatTable(headings: string[], rows: Cell[][], paint: Paint = plain): string[] {
  const lines = [...(headings.length > 0 ? [headings] : []), ...rows].map((row) =>
    row.map((cell) => {
      const { text, colour } = typeof cell === 'object' ? cell : { text: cell, colour: undefined };
      return { text: escapeControls(text ?? '-'), colour };
    }),
  );
  const widths: number[] = [];
  for (const line of lines) line.forEach(({ text }, at) => (widths[at] = Math.max(widths[at] ?? 0, text.length)));
  return lines.map((line) =>
    line
      .map(({ text, colour }, at) => paint(colour, text) + ' '.repeat((widths[at] ?? 0) - text.length))
      .join(gap)
      .trimEnd(),
  );
}
