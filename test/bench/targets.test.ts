import { expect, test } from 'vitest';
import type { Usage } from '../../bench/measure/usage.js';
import { targets } from '../../bench/report/targets.js';
import type { Figures, Results, Wave } from '../../bench/results.js';

const timings = { intervalMs: 10_000, graceMs: 40_000, evictionDelayMs: 300_000 };
const wave = (spanMs: number, reached = 10): Figures => ({ enrol: { usage: { spanMs }, reached, of: 10 } as Wave });
const beat = (ms: number, held = true): Figures => ({
  steady: { usage: { cpuMs: { etcd: ms } } as unknown as Usage, beats: 1 },
  renewals: { failures: 0, p99DelayMs: 0, held },
});
const soak = (...rssMiB: number[]): Figures => ({ soak: { spanMs: 1_800_000, rssMiB, deaths: 1, joins: 1 } });

test.each<[string, Partial<Results>, boolean | undefined]>([
  ['Enrolment', { this: wave(50), beside: wave(100) }, true],
  ['Enrolment', { this: wave(51), beside: wave(100) }, false],
  ['Enrolment', { this: wave(50, 9), beside: wave(100) }, false],
  ['Enrolment', { this: wave(170_000) }, true],
  ['Enrolment', { this: wave(170_000), clusters: 2_000 }, undefined],
  ['CPU per beat', { this: beat(1), peer: beat(12) }, true],
  ['CPU per beat', { this: beat(1), peer: beat(11) }, false],
  ['CPU per beat', { this: beat(1), peer: beat(12, false) }, undefined],
  ['An eviction', { this: { restraint: { brakeMs: 1, firstVerdictMs: 2 } } }, true],
  ['An eviction', { this: { restraint: { brakeMs: 3, firstVerdictMs: 2 } } }, false],
  ['An eviction', { this: { restraint: { firstVerdictMs: 2 } } }, false],
  ["Hub's memory", { this: soak(570, 700, 575, 700, 580, 700) }, true],
  ["Hub's memory", { this: soak(570, 700, 600, 700, 640, 700) }, false],
  ["Hub's memory", { this: soak(570, 700, 570, 1_100, 570, 700) }, false],
])('%s is judged (case %#)', (name, figures, met) => {
  const all = targets({ clusters: 10_000, timings, ...figures } as Results);
  expect(all.filter(({ measure }) => measure.startsWith(name)).map((target) => target.met)).toEqual([met]);
});
