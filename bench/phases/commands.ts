import { execFile } from 'node:child_process';
import { cleanText } from '../../domain/text/text.js';
import { cleanEnvironment } from '../../sandbox/process.js';
import { rollcallMain, startService } from '../../sandbox/rollcall.js';
import { memoryMiB } from '../measure/usage.js';
import { clusterIdOf } from '../names.js';
import { pass } from '../progress.js';
import type { Rig } from '../rig.js';

export interface AgentMemory {
  rssMiB: number;
  peakMiB: number;
  spanMs: number;
}

export interface Status {
  textMs: number;
  jsonMs: number;
  jsonBytes: number;
}

/** A real agent takes the place of a simulated one, with the hub's API server as its cluster's. */
export async function agent(rig: Rig): Promise<AgentMemory> {
  await rig.settle();
  const cluster = rig.names[0] as string;
  const flags = { cluster, clusterId: clusterIdOf(cluster) };
  const { process: real } = await startService('agent', {
    name: 'agent',
    dir: rig.stack.dir,
    env: rig.stack.env,
    flags,
  });
  try {
    await rig.agents.call('stop', [cluster]);
    const spanMs = rig.options.windowMs / 4;
    await pass(spanMs, 'running a real agent');
    if (real.pid === undefined) throw new Error(`The agent ended:\n${await real.logTail()}`);
    return { rssMiB: memoryMiB(real.pid), peakMiB: memoryMiB(real.pid, 'VmHWM'), spanMs };
  } finally {
    await real.stop();
    await rig.revive([cluster]);
  }
}

function timeCommand(rig: Rig, args: string[]): Promise<{ ms: number; bytes: number }> {
  const options = { env: { ...cleanEnvironment(process.env), ...rig.stack.env }, timeout: 60_000, maxBuffer: 2 ** 29 };
  const startMs = performance.now();
  return new Promise((resolve, reject) => {
    execFile(process.execPath, [rollcallMain, ...args], options, (cause, stdout, stderr) => {
      if (cause) reject(new Error(`rollcall ${args.join(' ')} failed: ${cleanText(stderr, 500)}`, { cause }));
      else resolve({ ms: performance.now() - startMs, bytes: Buffer.byteLength(stdout) });
    });
  });
}

export async function status(rig: Rig): Promise<Status> {
  await rig.settle();
  const text = await timeCommand(rig, ['status']);
  const json = await timeCommand(rig, ['status', '-o', 'json']);
  return { textMs: text.ms, jsonMs: json.ms, jsonBytes: json.bytes };
}
