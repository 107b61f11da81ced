import { readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ESLint } from 'eslint';
import ts from 'typescript';
import tseslint from 'typescript-eslint';
import { expect, test } from 'vitest';

const eslint = new ESLint({ overrideConfig: [tseslint.configs.disableTypeChecked] as any });

test.each([
  ['domain', "import 'node:fs';", 'no-restricted-imports'],
  ['domain', "import '../clients/log.js';", 'no-restricted-imports'],
  ['domain', 'export const now = Date.now();', 'no-restricted-properties'],
  ['workflows', "import '../activities/look.js';", 'no-restricted-imports'],
  ['workflows', "import 'nats';", 'no-restricted-imports'],
  ['agent', "import '../clients/temporal.js';", 'no-restricted-imports'],
  ['platforms', "import '../workers/view/view.js';", 'no-restricted-imports'],
  ['workflows', "export type { Standings } from '../activities/standings.js';", undefined],
])('in %s/, the linter meets %s with %s', async (folder, source, rule) => {
  const [result] = await eslint.lintText(source, { filePath: `${folder}/example.ts` });
  expect(result!.messages.map(({ ruleId }) => ruleId)).toEqual(rule ? [rule] : []);
});

/** The files that each of these imports or re-exports: for values, for types, or on demand. */
function importsOf(sources: Record<string, string>) {
  const imported = (file: string, source: string) =>
    ts
      .preProcessFile(source)
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => join(dirname(file), fileName.replace(/\.js$/, '.ts')));
  return new Map(Object.entries(sources).map(([file, source]) => [file, imported(file, source)]));
}

function circlesIn(imports: Map<string, string[]>) {
  const circles: string[] = [];
  const done = new Set<string>();
  function visit(file: string, path: string[]) {
    if (path.includes(file)) return void circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (done.has(file)) return;
    for (const next of new Set(imports.get(file))) visit(next, [...path, file]);
    done.add(file);
  }
  for (const file of imports.keys()) visit(file, []);
  return circles;
}

test('a circle is found through any kind of import', () => {
  const imports = importsOf({
    'x/a.ts': "import type { B } from './b.js';",
    'x/b.ts': "export * from '../c.js'; import '../d.js';",
    'c.ts': "import './d.js'; await import('./x/a.js');",
    'd.ts': "import 'nats';",
  });
  expect(circlesIn(imports)).toEqual(['x/a.ts > x/b.ts > c.ts > x/a.ts']);
});

test('the source has no import circles', () => {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const files = ts.parseJsonConfigFileContent(config, ts.sys, '.').fileNames.map((file) => relative('.', file));
  const imports = importsOf(Object.fromEntries(files.map((file) => [file, readFileSync(file, 'utf8')])));
  expect(imports.get('cli/main.ts')).toEqual(['cli/program.ts']);
  expect(circlesIn(imports)).toEqual([]);
});
