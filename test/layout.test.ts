import { ESLint } from 'eslint';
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
  ['workflows', "export type { Ledger } from '../activities/ledger.js';", undefined],
])('in %s/, the linter meets %s with %s', async (folder, source, rule) => {
  const [result] = await eslint.lintText(source, { filePath: `${folder}/example.ts` });
  expect(result!.messages.map(({ ruleId }) => ruleId)).toEqual(rule ? [rule] : []);
});
