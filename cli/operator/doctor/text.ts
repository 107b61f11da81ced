import type { Colour, Paint } from '../../output/colour.js';
import { type Cell, formatTable } from '../../output/table.js';
import type { Finding } from './finding.js';

export type Checked = Finding & { check: string };

const colours: Record<Finding['result'], Colour> = { ok: 'green', warning: 'yellow', failed: 'red', unchecked: 'gray' };
const mostNames = 20;

export function findingLines(checks: Checked[], paint: Paint): string[] {
  const rows = checks.flatMap((checked): Cell[][] => {
    const { result, check, message } = checked;
    const first = [{ text: result, colour: colours[result] }, check, message];
    if (checked.result === 'ok') return [first];
    const { names = [], fix } = checked;
    const rest = names.length > mostNames ? [`and ${names.length - mostNames} more, which -o json lists`] : [];
    const details = [...[...names.slice(0, mostNames), ...rest].map((name) => `  ${name}`), `Fix: ${fix}`];
    return [first, ...details.map((line) => ['', '', line])];
  });
  return formatTable([], rows, paint);
}
