import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parseOtherSettings } from '../../../cli/history/other-settings.js';
import { readRecording, saveRecording } from '../../../reports/history/file.js';
import { rollcall } from '../../harness/world.js';
import { fixture } from '../../histories/fixtures.js';
import { command } from '../command.js';

const dir = mkdtempSync(join(tmpdir(), 'rollcall-history-'));
afterAll(() => rmSync(dir, { recursive: true }));
let files = 0;
function saved(content: string | Uint8Array) {
  const path = join(dir, `${files++}.json`);
  writeFileSync(path, content);
  return path;
}

const clean = readFileSync(fixture('evicted'), 'utf8');
const { events } = JSON.parse(clean);
const windows = `\ufeff${JSON.stringify({ events }, null, 4).replaceAll('\n', '\r\n')}\r\n`;

test.each([
  ['with a BOM and CRLF', windows],
  ['as UTF-16LE', Buffer.from(windows, 'utf16le')],
  ['as UTF-16BE', Buffer.from(windows, 'utf16le').swap16()],
  ['as a bare list', JSON.stringify(events)],
  ["as Temporal's HTTP API gives it", JSON.stringify({ history: { events } })],
  ['newest first', JSON.stringify({ events: events.toReversed() })],
])('a history saved %s reads like a clean one', async (_, content) => {
  expect(await readRecording(saved(content))).toEqual(await readRecording(fixture('evicted')));
});

test.each([
  ['', /it is empty/],
  [clean.slice(0, 5_000), /not JSON, or is cut short/],
  ['null', /no list of events/],
  ['{"kind":"Cluster"}', /no list of events/],
  ['{"events":[1]}', /item 1 of its list is not a history event/],
  [JSON.stringify({ events: events.toSpliced(6, 1) }), /event 7 is missing/],
  [Buffer.from([0x1f, 0x8b, 0, 0xff]), /not UTF-8 text/],
])('a file that is no history is refused with the cause (%#)', async (content, cause) => {
  const path = saved(content);
  await expect(readRecording(path)).rejects.toThrow(`${path} is not a workflow history`);
  await expect(readRecording(path)).rejects.toThrow(cause);
});

test('a history from a server that left out the workflow id gets it back', async () => {
  const old = JSON.stringify({ events }, (key, value) => (key === 'workflowId' ? undefined : value));
  expect((await readRecording(saved(old))).workflowId).toBe((await readRecording(fixture('evicted'))).workflowId);
  await expect(readRecording(saved(old.replace('{"name":"cluster"}', '{"name":"billing"}')))).rejects.toThrow(
    'its type "billing"',
  );
});

test('saving keeps every run', async () => {
  const recording = await readRecording(fixture('continued'));
  await saveRecording(recording, join(dir, 'new', 'copy.json'));
  expect(recording.runs.length).toBeGreaterThan(1);
  expect(await readRecording(join(dir, 'new', 'copy.json'))).toEqual(recording);
});

test('other settings are read in any of their spellings', () => {
  expect(parseOtherSettings(['grace-period=1m30s, evictionDelay = never', 'MODE=enforce']).policy).toEqual({
    gracePeriodMs: 90_000,
    evictionDelayMs: 'never',
    mode: 'enforce',
  });
});

test.each([
  ['gracePeriod', /takes SETTING=VALUE/],
  ['gracePeriod=90', /gracePeriod cannot be "90"/],
  ['gracePerod=90s', /Did you mean gracePeriod/],
  ['heartbeatInterval=1s', /a history cannot show/],
  ['gracePeriod=1m,grace-period=2m', /given twice/],
])('--what-if %s is refused', (given, why) => {
  expect(() => parseOtherSettings([given])).toThrow(why);
});

describe('the commands, with no server', () => {
  test('a mismatch exits 1 and names the event', async () => {
    const at = events.find((e) => e.activityTaskScheduledEventAttributes?.activityType.name === 'markUnknown').eventId;
    const { code, stdout } = await rollcall([
      'replay',
      saved(clean.replace('"name":"markUnknown"', '"name":"markGone"')),
    ]);
    expect(stdout).toMatch(new RegExp(`mismatch at event ${at} \\(ActivityTaskScheduled markGone\\): .*markUnknown`));
    expect(code).toBe(1);
  });

  test('what-if shows both outcomes side by side, without colour', async () => {
    const { code, stdout, stderr } = await command(['replay', fixture('recovery'), '--what-if', 'gracePeriod=5m']);
    expect(stdout).toMatch(/TIME +ACTUAL +WITH gracePeriod=5m/);
    expect(stdout).toMatch(/Evictions: +1 of 1 avoided, 0 added/);
    expect([code, stderr, stdout.includes('\x1b')]).toEqual([0, '', false]);
  });

  const garbled = (name: string, pick: (event: any) => any) => {
    const copy = JSON.parse(readFileSync(fixture(name), 'utf8'));
    pick(copy.events.findLast(pick)).payloads[0].metadata.encoding = btoa('json/protobuf');
    return saved(JSON.stringify(copy));
  };

  test('a payload that cannot be decoded costs the story only its own line', async () => {
    const signal = await command([
      'explain',
      garbled('evicted', (e) => e.workflowExecutionSignaledEventAttributes?.input),
    ]);
    expect(signal.stdout).toMatch(/ignored +a signal "permit" whose payload cannot be decoded\n[^]*evicted /);
    const result = await command([
      'explain',
      garbled('evicted', (e) => e.activityTaskCompletedEventAttributes?.result),
    ]);
    expect(result.stdout).toMatch(/^State: +silent[^]*^Incomplete: +A payload cannot be decoded/m);
    expect([signal.code, result.code]).toEqual([0, 0]);
  });

  test('one bad history does not stop the others', async () => {
    const bad = [saved('{'), garbled('silent', (e) => e.workflowExecutionStartedEventAttributes?.input)];
    const flags = ['-o', 'json', '--save', join(dir, 'kept/')];
    const { code, stdout, stderr } = await rollcall(['replay', ...bad, fixture('evicted'), ...flags]);
    expect(JSON.parse(stdout)).toMatchObject({
      ok: false,
      runs: [{ workflowId: 'cluster:silent', mismatch: expect.anything() }, { workflowId: 'cluster:evicted' }],
      leftOut: [{ target: bad[0] }],
    });
    expect(JSON.parse(stdout).runs[1].mismatch).toBeUndefined();
    expect([code, stderr]).toEqual([1, expect.stringContaining(`left out ${bad[0]}`)]);
    expect(stderr).toContain('Saved 2 workflows');
  });

  test('a download of one run says that the story is in others', async () => {
    const { earlierRuns, events } = JSON.parse(readFileSync(fixture('continued'), 'utf8'));
    const whatIf = async (run: object) =>
      (await command(['replay', saved(JSON.stringify(run)), '--what-if', 'gracePeriod=5m'])).stdout;
    expect(await whatIf({ events })).toContain('The earlier runs are not here');
    expect(await whatIf(earlierRuns[0])).toContain('The story goes on in a later run');
    expect(await whatIf({ earlierRuns, events })).not.toContain('not here');
  });

  test.for([
    [['replay', join(dir, 'absent.json')], 1, /no such file/],
    [['explain', fixture('fleet')], 1, /fleet is not a cluster's workflow/],
    [['replay'], 2, /name or a file, or else --all/],
  ] as const)('bad input gets one line (%#)', async ([args, code, why]) => {
    const result = await command([...args]);
    expect(result).toEqual({ code, stdout: '', stderr: expect.stringMatching(/^error: .*\n$/) });
    expect(result.stderr).toMatch(why);
  });
});
