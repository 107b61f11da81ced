import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** Each source folder, and the other folders that it may import. */
const layers = {
  domain: [],
  workflows: ['domain'],
  clients: ['domain'],
  platforms: ['domain', 'clients'],
  activities: ['domain', 'clients', 'platforms'],
  agent: ['domain', 'clients'],
  library: ['domain', 'clients', 'agent'],
  workers: ['domain', 'clients', 'platforms', 'activities'],
  sandbox: ['domain', 'clients', 'platforms', 'agent'],
  reports: ['domain', 'clients', 'platforms'],
  console: ['domain', 'clients', 'platforms', 'reports'],
  cli: ['domain', 'clients', 'platforms', 'activities', 'workers', 'reports', 'console', 'agent', 'sandbox'],
};

const only = (packages, message) => ({ regex: `^(?!\\.|(${packages.join('|')})$)`, message });
const furtherLimits = {
  domain: [only(['@exodus/bytes/encoding-lite.js', 'flatqueue', 'zod'], 'domain/ is pure: it does no I/O.')],
  workflows: [
    only(['@temporalio/workflow', '@temporalio/common'], 'Workflows use only the workflow API.'),
    {
      regex: '/domain/(?!protocol/(backoff|looks|names|search|signals|state)|orphans/names|text/(text|orphan-waits))',
      allowTypeImports: true,
      message: 'Workflows keep time and load no rules, so that a change of a rule cannot break a replay.',
    },
    { regex: 'released/', message: 'The released workflows are only for their own bundle.' },
  ],
  agent: [{ regex: 'temporal', message: 'The agent loads nothing of Temporal.' }],
  library: [{ regex: 'temporal|kubernetes', message: 'The library loads nothing of Temporal or Kubernetes.' }],
};
const typesOnly = { workflows: ['activities'], workers: ['workflows'] };

function importRules([layer, allowed]) {
  const patterns = [...Object.keys(layers), 'test', 'bench', 'simulation']
    .filter((other) => other !== layer && !allowed.includes(other))
    .map((other) => ({
      regex: `^(\\.\\./)+${other}/`,
      allowTypeImports: typesOnly[layer]?.includes(other) ?? false,
      message: `${layer}/ may not load ${other}/.`,
    }));
  return {
    files: [`${layer}/**/*.{ts,tsx}`],
    rules: { 'no-restricted-imports': ['error', { patterns: [...patterns, ...(furtherLimits[layer] ?? [])] }] },
  };
}

const noClock = 'domain/ has no clock and no randomness: take them as arguments.';

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: [...Object.keys(layers), 'bench', 'simulation'].map((layer) => `${layer}/**/*.{ts,tsx}`),
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  Object.entries(layers).map(importRules),
  {
    files: ['workflows/released/**/*.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            { regex: '^\\.\\./', message: 'The released workflows are frozen, and load nothing that may change.' },
          ],
        },
      ],
    },
  },
  {
    files: ['domain/**/*.ts'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'performance', 'setTimeout', 'setInterval', 'fetch', 'console'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: noClock },
        { object: 'Math', property: 'random', message: noClock },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'NewExpression[callee.name="Date"][arguments.length=0]', message: noClock },
      ],
    },
  },
);
