import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';

const built = new URL('../../dist/clients/log.js', import.meta.url).href;
const hostile = 'a\u001b[2J\r\nINFO forged\u009b\u007f\u202e\u2066\u2028z';
const unprintable = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/u;

/** The stderr lines of a process that runs `body` with a logger. */
async function logged(format: string, body: string, { terminal = false, env = {} } = {}) {
  const script = `
    import tty from 'node:tty';
    import { syncBuiltinESMExports } from 'node:module';
    if (${terminal}) { tty.isatty = () => true; syncBuiltinESMExports(); }
    const { createLogger } = await import(${JSON.stringify(built)});
    const log = createLogger({ level: 'info', format: '${format}' });
    const hostile = ${JSON.stringify(hostile)};
    ${body}`;
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    env,
    maxBuffer: 1e8,
  });
  expect(stdout).toBe('');
  return stderr.trimEnd().split('\n');
}

describe.concurrent('the logger', () => {
  test('writes JSON with level names and ISO times off a terminal', async () => {
    const lines = await logged('auto', `log.debug('hidden'); log.warn({ cluster: 'a' }, 'Silent')`);
    expect(lines.map((line) => JSON.parse(line))).toEqual([
      { level: 'warn', time: expect.stringMatching(/^\d{4}-.*T.*Z$/), cluster: 'a', msg: 'Silent' },
    ]);
  });

  test('is readable on a terminal, and in colour unless NO_COLOR is set', async () => {
    const body = `log.warn({ cluster: 'a', err: new Error('outer', { cause: new Error('inner') }) }, 'Silent')`;
    expect((await logged('auto', body, { terminal: true }))[0]).toContain('\u001b[');
    expect(await logged('auto', body, { terminal: true, env: { NO_COLOR: '1', FORCE_COLOR: '1' } })).toEqual([
      expect.stringMatching(/^\[[\d:.]+\] WARN: Silent: outer: inner \{"cluster":"a"\}$/),
    ]);
  });

  test('keeps causes, and drops attached properties', async () => {
    const [line] = await logged(
      'json',
      `const inner = Object.assign(new TypeError('inner'), { code: 'EINNER', headers: { authorization: 's3cret' } });
       const err = Object.assign(new Error('outer', { cause: new AggregateError([inner], 'both') }), { token: 's3cret' });
       inner.cause = err;
       log.error({ err, error: inner }, 'Failed')`,
    );
    expect(line).not.toContain('s3cret');
    expect(JSON.parse(line).err).toMatchObject({
      message: 'outer',
      stack: expect.arrayContaining([expect.stringMatching(/^at /)]),
      cause: { errors: [{ type: 'TypeError', message: 'inner', code: 'EINNER' }] },
    });
  });

  test.each(['json', 'pretty'])('lets no control character through as %s', async (format) => {
    const lines = await logged(
      format,
      `log.child({ name: hostile }).warn({ [hostile]: [{ deep: hostile }], err: new Error(hostile, { cause: hostile }) }, hostile)`,
    );
    expect(lines).toHaveLength(1);
    expect(lines[0]).not.toMatch(unprintable);
    if (format === 'json') expect(JSON.parse(lines[0])).toMatchObject({ msg: hostile, [hostile]: [{ deep: hostile }] });
  });

  test('shows a name, and an error that is only text', async () => {
    const [line] = await logged('pretty', `log.info({ name: 'edge-1', error: 'refused' }, 'Joined')`);
    expect(line).toMatch(/INFO.*edge-1/);
    expect(line).toContain('Joined: refused');
  });

  test('loses nothing at exit', async () => {
    const lines = await logged('json', `for (let i = 0; i < 3000; i++) log.info('x'.repeat(200)); process.exit()`);
    expect(lines).toHaveLength(3000);
  });
});
