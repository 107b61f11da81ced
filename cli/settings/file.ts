import { readFileSync } from 'node:fs';
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments, Scalar, type ParsedNode } from 'yaml';
import { decodeText } from '../../domain/text/decode.js';
import { didYouMean, SettingError } from './errors.js';

const expectedShape = 'expected lines of "key: value", with a space after the colon';

export interface FileEntry {
  /** Undefined for a key with no value. */
  text: string | undefined;
  line: number;
}

/** Reads a YAML map of settings. Every value stays the text that was written, for its setting's type to judge. */
export function readSettingsFile(
  path: string,
  knownKeys: readonly string[],
  { refuseEmpty = false } = {},
): Map<string, FileEntry> {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const problem = (offset: number, what: string): SettingError =>
    new SettingError(`${path}, line ${lineAt(offset)}: ${what}`);

  // The line may hold a secret. Pretty errors quote all of it, and some messages quote a part after a colon.
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter } as const;
  const documents = parseAllDocuments(readText(path), options);
  const error = documents.flatMap((each) => each.errors)[0];
  if (error?.code === 'MULTILINE_IMPLICIT_KEY') throw problem(error.pos[0], `${expectedShape}.`);
  if (error) throw problem(error.pos[0], `this is not valid YAML. ${error.message.split(': ')[0]}.`);

  const [document, second] = documents.filter((each) => !isNull(each.contents));
  if (second) throw problem(second.range[0], 'a second YAML document starts here. Put all settings in one.');
  const entries = new Map<string, FileEntry>();
  const whenEmpty = (): Map<string, FileEntry> => {
    if (!refuseEmpty) return entries;
    throw new SettingError(
      `The settings file ${path} sets nothing. If it was emptied by mistake, the defaults could evict clusters that ` +
        'your settings would keep. Restore it, or write {} in it to ask for the defaults.',
    );
  };
  if (!document?.contents) return whenEmpty();
  if (!isMap(document.contents)) {
    const found = isSeq(document.contents) ? 'a list' : 'plain text';
    throw problem(document.contents.range[0], `${expectedShape}, but found ${found}.`);
  }

  for (const pair of document.contents.items) {
    const offset = pair.key.range[0];
    const key = isScalar(pair.key) ? String(pair.key.value) : '';
    if (!knownKeys.includes(key)) throw problem(offset, `"${key}" is not a setting.${didYouMean(key, knownKeys)}`);
    const earlier = entries.get(key);
    if (earlier) throw problem(offset, `${key} is set twice, here and on line ${earlier.line}.`);

    const value = isAlias(pair.value) ? pair.value.resolve(document) : pair.value;
    if (value === undefined)
      throw problem(offset, `${key} refers to an anchor that does not exist. Quote a value that starts with *.`);
    if (value !== null && !isScalar(value)) {
      throw problem(offset, `${key} takes a single value, not a ${isSeq(value) ? 'list' : 'map'}.`);
    }
    entries.set(key, { text: isNull(value) ? undefined : String(value?.value), line: lineAt(offset) });
  }
  const onlyBareKeys = entries.size > 0 && [...entries.values()].every(({ text }) => text === undefined);
  return onlyBareKeys ? whenEmpty() : entries;
}

function isNull(node: ParsedNode | Scalar | null): boolean {
  return node === null || (isScalar(node) && node.type === Scalar.PLAIN && /^(|~|null)$/i.test(String(node.value)));
}

function readText(path: string): string {
  try {
    // Text copied from a web page has no-break spaces, which YAML does not count as spaces.
    return decodeText(readFileSync(path)).replace(/\r\n?/g, '\n').replaceAll('\u00a0', ' ');
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException;
    const why = { ENOENT: 'it does not exist', EISDIR: 'it is a directory', EACCES: 'permission denied' }[code];
    throw new SettingError(`Cannot read the settings file ${path}: ${why ?? message}.`, { cause });
  }
}
