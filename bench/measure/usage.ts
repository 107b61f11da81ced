import { readdirSync, readFileSync } from 'node:fs';
import { growth, mapValues, sum, total, totals } from './stats.js';

/** /proc counts in hundredths of a second on every Linux. */
const tickMs = 10;

export interface Usage {
  spanMs: number;
  /** Of each hub-side process. */
  cpuMs: Record<string, number>;
  rssMiB: Record<string, number>;
  /** Of the rollcall process, by the thread's name. */
  threadCpuMs: Record<string, number>;
  /** The load generator and the benchmark itself, which no result counts. */
  loadCores: number;
  /** Whatever else the machine did. Unless this is near 0, the figures are not fit to publish. */
  otherCores: number;
}

function parseStat(stat: string): { name: string; cpuMs: number } {
  // The name may hold spaces and brackets.
  const end = stat.lastIndexOf(')');
  const fields = stat.slice(end + 2).split(' ');
  return { name: stat.slice(stat.indexOf('(') + 1, end), cpuMs: (Number(fields[11]) + Number(fields[12])) * tickMs };
}

const cpuMsOf = (pid: number): number => parseStat(readFileSync(`/proc/${pid}/stat`, 'utf8')).cpuMs;

/** VmRSS is the present size, and VmHWM the peak. */
export function memoryMiB(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  const kiB = new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
  if (kiB === undefined) throw new Error(`Process ${pid} has ended`);
  return Number(kiB) / 1024;
}

function threadCpuMs(pid: number | undefined): Record<string, number> {
  const read = (tid: string): [string, number][] => {
    try {
      const { name, cpuMs } = parseStat(readFileSync(`/proc/${pid}/task/${tid}/stat`, 'utf8'));
      return [[Number(tid) === pid ? 'main' : name, cpuMs]];
    } catch {
      return []; // It ended after the listing.
    }
  };
  return pid === undefined ? {} : totals(readdirSync(`/proc/${pid}/task`).flatMap(read));
}

function machineBusyMs(): number {
  const fields = readFileSync('/proc/stat', 'utf8').split(/\s+/, 9).slice(1).map(Number);
  const [idle, waitingForDisk] = [3, 4];
  return sum(fields.filter((_, index) => index !== idle && index !== waitingForDisk)) * tickMs;
}

/** Starts a measurement. The returned function gives the usage since, with all of a process that started meanwhile. */
export function startUsage(hubSide: () => Record<string, number>, loadPid: number): () => Usage {
  const sample = (): Pick<Usage, 'cpuMs' | 'threadCpuMs'> & { atMs: number; loadMs: number; busyMs: number } => ({
    atMs: performance.now(),
    cpuMs: mapValues(hubSide(), cpuMsOf),
    threadCpuMs: threadCpuMs(hubSide().rollcall),
    loadMs: cpuMsOf(loadPid) + cpuMsOf(process.pid),
    busyMs: machineBusyMs(),
  });
  const before = sample();
  return () => {
    const after = sample();
    const spanMs = after.atMs - before.atMs;
    const cpuMs = mapValues(after.cpuMs, (ms, name) => ms - (before.cpuMs[name] ?? 0));
    const loadMs = after.loadMs - before.loadMs;
    return {
      spanMs,
      cpuMs,
      rssMiB: mapValues(hubSide(), (pid) => memoryMiB(pid)),
      threadCpuMs: growth(before.threadCpuMs, after.threadCpuMs),
      loadCores: loadMs / spanMs,
      otherCores: Math.max(0, after.busyMs - before.busyMs - loadMs - total(cpuMs)) / spanMs,
    };
  };
}

export const cores = ({ cpuMs, spanMs }: Usage): number => total(cpuMs) / spanMs;
