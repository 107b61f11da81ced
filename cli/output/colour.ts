import { styleText } from 'node:util';

export type Colour = 'red' | 'yellow' | 'green' | 'cyan' | 'magenta' | 'gray' | 'bold';
export type Paint = (colour: Colour | undefined, text: string) => string;

export const plain: Paint = (_colour, text) => text;

/** Colours only on a terminal, and never with NO_COLOR. */
export function painterFor(stream: { isTTY?: boolean } = process.stdout, env = process.env): Paint {
  if (!stream.isTTY || env.NO_COLOR || env.TERM === 'dumb') return plain;
  return (colour, text) => (colour ? styleText(colour, text, { validateStream: false }) : text);
}

export const stateColours = {
  waiting: 'gray',
  ready: 'green',
  unhealthy: 'yellow',
  silent: 'red',
  evicted: 'magenta',
} as const satisfies Record<string, Colour>;
