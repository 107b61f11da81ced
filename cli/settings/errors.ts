import { closest, distance } from 'fastest-levenshtein';
import { escapeControls } from '../../clients/log.js';

/** A flag, variable or settings file that stops start-up. The message is the whole story, and safe to print. */
export class SettingError extends Error {
  override readonly name = 'SettingError';

  constructor(message: string, options?: ErrorOptions) {
    super(escapeControls(message), options);
  }
}

/** A sentence that offers the nearest name, or nothing when none is near. Case and separators do not count. */
export function didYouMean(typed: string, names: readonly string[]): string {
  if (names.length === 0) return '';
  const fold = (name: string): string => name.toLowerCase().replace(/^rollcall_|[-_ ]/g, '');
  const folded = names.map(fold);
  const wanted = fold(typed);
  const nearest = closest(wanted, folded);
  const match =
    distance(wanted, nearest) <= Math.max(2, wanted.length / 3)
      ? nearest
      : folded.find((name) => wanted.length >= 4 && (name.includes(wanted) || wanted.startsWith(name)));
  return match === undefined ? '' : ` Did you mean ${names[folded.indexOf(match)]}?`;
}
