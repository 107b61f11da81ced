import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { SettingError } from '../../../cli/settings/errors.js';
import { addSettingFlags, readSettings, withSwitchValues } from '../../../cli/settings/read.js';
import { choice, duration, flag, httpUrl, number, text, type SettingTable } from '../../../cli/settings/types.js';

const table = {
  gracePeriod: { type: duration({ minMs: 300 }), help: 'Silence before Unknown', default: '40s' },
  brakeThreshold: { type: number({ min: 0, max: 1 }), help: 'Share', defaultHelp: 'by platform' },
  mode: { type: choice(['observe', 'mark', 'enforce']), help: 'Mode' },
  once: { type: flag(), help: 'Exit', default: 'false' },
  natsUrl: { type: text(), variable: 'NATS_URL', help: 'NATS' },
  hubServer: { type: httpUrl(), help: 'Hub' },
  apiKey: { type: text({ pattern: /^\w+$/ }), help: 'Key', secret: true },
  cluster: { type: text(), help: 'Belongs to another command' },
} satisfies SettingTable;
const keys = ['gracePeriod', 'brakeThreshold', 'mode', 'once', 'natsUrl', 'hubServer', 'apiKey'] as const;
const defaults = { gracePeriod: 40_000, once: false };

const dir = mkdtempSync(join(tmpdir(), 'rollcall-settings-'));
const path = join(dir, 'settings.yaml');
afterAll(() => rmSync(dir, { recursive: true }));

function parsed(args: string[]) {
  const writeErr = (printed: string) => {
    throw new Error(printed);
  };
  const program = new Command().exitOverride().configureOutput({ writeErr });
  const command = addSettingFlags(program.command('hub').argument('[name]'), table, keys);
  program.parse(withSwitchValues(['hub', ...args], table), { from: 'user' });
  return command;
}

function read({ args = [] as string[], env = {}, file = undefined as string | Uint8Array | undefined }) {
  if (file !== undefined) writeFileSync(path, file);
  return readSettings(parsed(args), table, keys, { ...(file !== undefined && { ROLLCALL_CONFIG: path }), ...env });
}

test('a flag beats a variable, which beats the file, which beats the default', () => {
  const maybe = fc.option(fc.integer({ min: 300, max: 1e9 }), { nil: undefined, freq: 2 });
  fc.assert(
    fc.property(maybe, maybe, maybe, (byFlag, byVariable, byFile) => {
      const { gracePeriod } = read({
        args: byFlag ? ['--grace-period', `${byFlag}ms`] : [],
        env: { ROLLCALL_GRACE_PERIOD: byVariable ? `${byVariable}ms` : '' },
        file: `gracePeriod: ${byFile ? `${byFile}ms` : ''}`,
      });
      expect(gracePeriod).toBe(byFlag ?? byVariable ?? byFile ?? 40_000);
    }),
    { seed: 1 },
  );
});

test('--config beats ROLLCALL_CONFIG', () => {
  writeFileSync(path, 'mode: mark');
  expect(read({ args: ['--config', path], env: { ROLLCALL_CONFIG: join(dir, 'none') } }).mode).toBe('mark');
});

test.each([
  [['--once'], true],
  [['--once=true'], true],
  [['--once=false'], false],
  [['--once', 'false'], false],
  [['--no-once'], false],
  [['--no-once', '--once'], true],
])('the switch %j is %s', (args, once) => {
  expect(read({ args, env: { ROLLCALL_ONCE: String(!once) } }).once).toBe(once);
});

test('a switch leaves the next argument alone', () => {
  expect(parsed(['--once', 'edge-1']).args).toEqual(['edge-1']);
  expect(parsed(['--', '--once']).args).toEqual(['--once']);
});

test('the help names each variable and default', () => {
  const help = parsed([]).helpInformation().replace(/\s+/g, ' ');
  expect(help).toContain('--grace-period <duration> Silence before Unknown (env: ROLLCALL_GRACE_PERIOD, default: 40s)');
  expect(help).toContain('default: by platform');
  expect(help).toContain('(env: NATS_URL)');
  expect(help).not.toContain('--cluster');
});

test("other commands' settings, tools' variables and Services' variables are let be", () => {
  const env = {
    ROLLCALL_CLUSTER: 'a',
    ROLLCALL_BIN_ETCD: 'a',
    ROLLCALL_CACHE_DIR: 'a',
    ROLLCALL_TEST_SEED: '1',
    ROLLCALL_HUB_SERVICE_HOST: '10.0.0.1',
    ROLLCALL_SERVICE_PORT_HTTP: '80',
    ROLLCALL_HUB_PORT: 'tcp://10.0.0.1:80',
    ROLLCALL_PORT_8080_TCP: 'tcp://10.0.0.1:8080',
    ROLLCALL_PORT_8080_TCP_ADDR: '10.0.0.1',
  };
  expect(read({ env, file: 'cluster: a' })).toEqual(defaults);
});

test.each([
  [
    { args: ['--grace-period=40'] },
    'gracePeriod cannot be "40" (from the flag --grace-period). It must be a duration of at least 300ms',
  ],
  [{ args: ['--grace-perod=40s'] }, 'Did you mean --grace-period?'],
  [{ args: ['--once=maybe'] }, 'It must be true or false'],
  [
    { env: { ROLLCALL_MODE: 'enfroce' } },
    '(from the variable ROLLCALL_MODE). It must be one of observe, mark, enforce. Did you mean enforce?',
  ],
  [{ env: { ROLLCALL_GRACE_PEROID: '1s' } }, 'Did you mean ROLLCALL_GRACE_PERIOD?'],
  [{ env: { ROLLCALL_NATS_URL: 'a' } }, 'Did you mean NATS_URL?'],
  [{ env: { ROLLCALL_PORT: '80' } }, 'ROLLCALL_PORT is not a setting'],
  [{ env: { ROLLCALL_MODE: '\u001b[2J' } }, '"\\u001b[2J"'],
  [{ env: { ROLLCALL_CONFIG: join(dir, 'none') } }, 'none: it does not exist'],
  [{ env: { ROLLCALL_CONFIG: dir } }, 'it is a directory'],
  [{ file: '\nbrakeThreshold: 55' }, `"55" (from ${path}, line 2). It must be a number from 0 to 1`],
  [{ file: 'grace_period: 1s' }, 'line 1: "grace_period" is not a setting. Did you mean gracePeriod?'],
  [{ file: 'constructor: 1' }, '"constructor" is not a setting'],
  [{ file: 'mode: mark\nonce: true\nmode: mark' }, 'line 3: mode is set twice, here and on line 1'],
  [{ file: '- mode: mark' }, 'found a list'],
  [{ file: 'mode:mark' }, 'with a space after the colon'],
  [{ file: '```yaml\nmode: mark\n```' }, 'line 1: expected lines of "key: value"'],
  [{ file: 'mode: [mark]' }, 'mode takes a single value, not a list'],
  [{ file: 'mode: *mark' }, 'anchor that does not exist'],
  [{ file: 'mode: mark\n\tonce: true' }, /line 2: .*tab/i],
  [{ file: 'mode: mark\n---\nonce: true' }, 'line 2: a second YAML document'],
  [{ file: Buffer.from('mode: mark\nnatsUrl: caf\u00e9', 'latin1') }, 'line 2 is not UTF-8'],
])('%j is refused', (input, message) => {
  expect(() => read(input)).toThrow(message);
});

test.each([
  { args: ['--api-key', 's3cret!'] },
  { args: ['--api-kye=s3cret'] },
  { args: ['--hub-server', 'htps://me:s3cret@hub'] },
  { file: 'apiKey: "s3cret' },
  { file: 'apiKey: |s3cret' },
  { file: 'apiKey: s3cret: x' },
  { file: 'apiKey: "a" s3cret' },
  { file: 'apiKey: ]s3cret' },
])('%j is refused without echoing the secret', (input) => {
  expect(() => read(input)).toThrow(/^(?!.*s3cret)/s);
});

describe('a file reads as a clean one', () => {
  const clean = 'gracePeriod: 1m\nbrakeThreshold: 0.5\nnatsUrl: 007\n';
  test.each([
    ['a BOM', `\ufeff${clean}`],
    ['UTF-16LE', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${clean}`, 'utf16le').swap16()],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['CR', clean.replaceAll('\n', '\r')],
    ['tabs around values', clean.replaceAll(' ', '\t').replaceAll('\n', '\t\n')],
    ['no-break spaces', clean.replaceAll(' ', '\u00a0')],
    ['quotes', clean.replace(/: (.*)/g, ': "$1"')],
    ['document marks', `---\n# Settings\n---\n${clean}---\n`],
    ['nulls', `${clean}mode: null\nonce: ~\nhubServer:\n`],
    ['a block', clean.replace('007', '|\n  007')],
    ['JSON', '{\n\t"gracePeriod": "1m",\n\t"brakeThreshold": 0.5, "natsUrl": "007"\n}'],
  ])('with %s', (_, file) => {
    expect(read({ file })).toEqual({ once: false, gracePeriod: 60_000, brakeThreshold: 0.5, natsUrl: '007' });
  });

  test.each(['', '\ufeff', '# Nothing yet\n', '---\n', '{}'])('when it is just %j', (file) => {
    expect(read({ file })).toEqual(defaults);
  });
});

describe('where an empty file is refused', () => {
  function readStrictly(file: string | Uint8Array) {
    writeFileSync(path, file);
    return readSettings(parsed(['--config', path]), table, keys, {}, { refuseEmpty: true });
  }

  test.each(['', ' \r\n', '\ufeff', Buffer.from([0xff, 0xfe]), '# mode: mark\n', '---\n...\n', 'null', 'mode:'])(
    'so is %j',
    (file) => expect(() => readStrictly(file)).toThrow(`The settings file ${path} sets nothing.`),
  );

  test.each(['{}', '# Defaults\n{}\n', 'mode:\ngracePeriod: 40s'])('%j is not', (file) => {
    expect(readStrictly(file)).toEqual(defaults);
  });
});

test('any file is read or gets a SettingError', () => {
  const piece = fc.constantFrom(
    'mode',
    'once',
    'mark',
    ': ',
    '\n',
    '\n---\n',
    '- ',
    '? ',
    '&a ',
    '*a',
    '!!int ',
    '!!null ',
    ...'{}[],"|#\t %',
  );
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: piece }), fc.uint8Array()), (file) => {
      try {
        read({ file });
      } catch (error) {
        expect(error).toBeInstanceOf(SettingError);
      }
    }),
    { seed: 1, numRuns: 400 },
  );
});
