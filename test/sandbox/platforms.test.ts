import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withReplacements } from '../../sandbox/platforms/index.js';

const small = [{ metadata: { name: 'a.example' } }, { metadata: { name: 'b.example' } }];
const crd = (name: string) => `kind: CustomResourceDefinition\nmetadata:\n  name: ${name}\nspec: theirs\n`;

function folderOf(files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'rollcall-crds-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

describe('a folder of other CRDs', () => {
  test('replaces those of the same name, and adds none', () => {
    const saved = `\uFEFF---\n${crd('c.example')}---\n${crd('b.example')}---\n`.replaceAll('\n', '\r\n');
    const crds = withReplacements(small, folderOf({ 'all.yaml': saved, 'README.md': '{' }));
    expect(crds).toEqual([small[0], expect.objectContaining({ ...small[1], spec: 'theirs' })]);
  });

  test('is an error when it is missing, empty or broken, so that the small ones never pass for it', () => {
    expect(() => withReplacements(small, join(folderOf({}), 'typo'))).toThrow(/Cannot read .*typo/);
    expect(() => withReplacements(small, folderOf({}))).toThrow('holds no CRD');
    expect(() => withReplacements(small, folderOf({ 'bad.yaml': 'a: [' }))).toThrow(/Cannot read .*bad\.yaml/);
  });
});
