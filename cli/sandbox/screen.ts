import { escapeControls } from '../../clients/log.js';
import type { Shown } from '../../sandbox/story.js';
import { painterFor, stateColours } from '../output/colour.js';

/** Lines that scroll, and on a terminal a board of the whole fleet that stays below them. */
export class Screen {
  private readonly paint = painterFor();
  private readonly live = process.stdout.isTTY && process.env.TERM !== 'dumb';
  private boardLines = 0;

  constructor(private readonly fleet: Map<string, Shown>) {}

  narrate(line: string): void {
    this.print(['', this.paint('bold', line)]);
  }

  showChange(name: string, before: Shown | undefined): void {
    const shown = this.fleet.get(name);
    if (shown?.state === 'waiting' && !before) return this.print([]);
    const time = this.paint('gray', new Date().toTimeString().slice(0, 8));
    const state = shown ? this.paint(stateColours[shown.state], shown.state.padEnd(9)) : 'deleted';
    const detail = shown?.waiting
      ? `eviction waits. ${shown.waiting}`
      : [shown?.status, shown?.reason].filter(Boolean).join(', ');
    this.print([`  ${time}  ${escapeControls(name).padEnd(5)}  ${state}  ${escapeControls(detail)}`]);
  }

  private print(lines: string[]): void {
    const erase = this.boardLines > 0 ? `\u001b[${this.boardLines}F\u001b[J` : '';
    const board = this.live ? this.board() : [];
    this.boardLines = board.length;
    process.stdout.write(erase + [...lines, ...board].map((line) => `${line}\n`).join(''));
  }

  private board(): string[] {
    // A row that wrapped, or scrolled away, could not be erased.
    const perRow = Math.max(1, Math.min(4, Math.floor(((process.stdout.columns || 80) - 3) / 19)));
    const cells = [...this.fleet]
      .sort(([a], [b]) => a.localeCompare(b))
      .slice(0, 6 * perRow)
      .map(([name, { state }]) => this.paint(stateColours[state], `● ${name.slice(0, 6)} ${state}`.padEnd(19)));
    const rows = Array.from(
      { length: Math.ceil(cells.length / perRow) },
      (_, row) => `  ${cells.slice(row * perRow, (row + 1) * perRow).join('')}`,
    );
    return ['', ...rows];
  }
}
