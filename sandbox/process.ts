import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, fstatSync, mkdirSync, openSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';

export interface ProcessOptions {
  /** Names the process in errors, and its log: `<dir>/<name>.log`. */
  name: string;
  command: string;
  args?: readonly string[];
  dir: string;
  cwd?: string;
  /** Added to the parent's environment, once that is cleaned of what could point at the user's own servers. */
  env?: NodeJS.ProcessEnv;
  /** Polled until it gives true. An error counts as "not yet". Without it, a process is ready once spawned. */
  ready?: (process: SupervisedProcess) => boolean | Promise<boolean>;
  startTimeoutMs?: number;
  /** How long `stop()` waits between SIGTERM and SIGKILL. */
  stopTimeoutMs?: number;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Whether `stop()` or `kill()` asked for it. */
  expected: boolean;
}

export class ProcessStartError extends Error {
  override readonly name = 'ProcessStartError';
  readonly logTail: string;

  constructor(problem: string, logTail: string, options?: ErrorOptions) {
    super(logTail === '' ? `${problem}. It logged nothing.` : `${problem}. Its log ends:\n${logTail}`, options);
    this.logTail = logTail;
  }
}

const READY_POLL_MS = 100;
const START_TIMEOUT_MS = 150_000;
const STOP_TIMEOUT_MS = 15_000;
const TAIL_BYTES = 16_384;
const TAIL_LINES = 20;

/**
 * Leaves a watchdog in the child's new process group, then becomes the child. The pipe on descriptor 3 closes
 * however the parent ends. The watchdog then kills its own group, so it can never hit an id that was reused.
 */
const WITH_WATCHDOG = '(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

export function cleanEnvironment(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const pointsElsewhere = /^(KUBECONFIG$|(KUBERNETES|NATS|TEMPORAL|ROLLCALL|ETCD)_)/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !pointsElsewhere.test(name)));
}

export function describeExit({ code, signal }: Exit): string {
  return signal === null ? `exited with code ${code}` : `was ended by ${signal}`;
}

interface Run {
  child: ChildProcess;
  exited: Promise<Exit>;
  logStart: number;
  ending: boolean;
  exit?: Exit;
  spawnError?: Error;
}

/** A child that logs to a file, can be started again, and never outlives this process. */
export class SupervisedProcess {
  readonly name: string;
  readonly logPath: string;
  readonly #options: ProcessOptions;
  readonly #listeners = new Set<(exit: Exit) => void>();
  #run: Run | undefined;

  constructor(options: ProcessOptions) {
    this.#options = options;
    this.name = options.name;
    this.logPath = join(options.dir, `${options.name}.log`);
  }

  get running(): boolean {
    return this.#run !== undefined && this.#run.exit === undefined;
  }

  /** Undefined while it is not running. */
  get pid(): number | undefined {
    return this.running ? this.#run?.child.pid : undefined;
  }

  /** Resolves when the latest run ends. */
  get exited(): Promise<Exit> {
    return this.#run?.exited ?? Promise.reject(new Error(`${this.name} was never started`));
  }

  /** Calls the listener at the end of every run, until the returned function is called. */
  onExit(listener: (exit: Exit) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Resolves once it is ready. If it rejects, nothing is left running. */
  async start(): Promise<void> {
    if (this.running) throw new Error(`${this.name} is already running`);
    const { ready = () => true, startTimeoutMs = START_TIMEOUT_MS } = this.#options;
    const run = (this.#run = this.#spawn());
    const deadline = performance.now() + startTimeoutMs;
    const timedOut = sleep(startTimeoutMs, false, { ref: false });
    const died = run.exited.then(() => false);
    let lastError: unknown;

    while (run.exit === undefined && performance.now() < deadline) {
      try {
        const isReady = await Promise.race([ready(this), died, timedOut]);
        if (isReady && run.exit === undefined && run.child.pid !== undefined) return;
      } catch (error) {
        lastError = error;
      }
      await Promise.race([sleep(READY_POLL_MS), died]);
    }

    const problem = run.exit ? `${describeExit(run.exit)} during start-up` : `was not ready in ${startTimeoutMs} ms`;
    await this.#end(run, 'SIGKILL');
    const reason = run.spawnError ? `could not be started: ${run.spawnError.message}` : problem;
    throw new ProcessStartError(`${this.name} ${reason}`, await this.logTail(), { cause: run.spawnError ?? lastError });
  }

  /** SIGTERM, then SIGKILL if it lingers. Gives the exit code, or null if a signal ended it. */
  async stop(): Promise<number | null> {
    const run = this.#run;
    if (run === undefined) return null;
    const timer = setTimeout(() => run.child.kill('SIGKILL'), this.#options.stopTimeoutMs ?? STOP_TIMEOUT_MS);
    const ended = this.#end(run, 'SIGTERM');
    this.thaw();
    const { code } = await ended;
    clearTimeout(timer);
    return code;
  }

  async kill(): Promise<void> {
    if (this.#run) await this.#end(this.#run, 'SIGKILL');
  }

  freeze(): void {
    this.signal('SIGSTOP');
  }

  thaw(): void {
    this.signal('SIGCONT');
  }

  signal(signal: NodeJS.Signals): void {
    if (this.pid !== undefined) this.#run?.child.kill(signal);
  }

  /** The last lines that the latest run logged. */
  async logTail(): Promise<string> {
    if (this.#run === undefined) return '';
    const file = await open(this.logPath).catch(() => undefined);
    if (file === undefined) return '';
    try {
      const position = Math.max(this.#run.logStart, (await file.stat()).size - TAIL_BYTES);
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(TAIL_BYTES), position });
      const text = stripVTControlCharacters(buffer.toString('utf8', 0, bytesRead));
      return text.trim().split('\n').slice(-TAIL_LINES).join('\n');
    } finally {
      await file.close();
    }
  }

  #end(run: Run, signal: NodeJS.Signals): Promise<Exit> {
    run.ending = true;
    if (run.child.pid !== undefined) run.child.kill(signal);
    return run.exited;
  }

  #spawn(): Run {
    const { name, command, args = [], dir, cwd, env } = this.#options;
    mkdirSync(dir, { recursive: true });
    const log = openSync(this.logPath, 'a');
    try {
      const logStart = fstatSync(log).size;
      // Detached, so that a terminal's Ctrl-C reaches the parent alone, which then stops its children in order.
      const child = spawn('/bin/sh', ['-c', WITH_WATCHDOG, name, command, ...args], {
        cwd,
        env: { ...cleanEnvironment(process.env), ...env },
        detached: true,
        stdio: ['ignore', log, log, 'pipe'],
      });
      const exited = new Promise<Exit>((resolve) => {
        const finish = (code: number | null, signal: NodeJS.Signals | null): void => {
          if (run.exit) return;
          const exit = (run.exit = { code, signal, expected: run.ending });
          child.stdio[3]?.destroy();
          resolve(exit);
          for (const listener of this.#listeners) listener(exit);
        };
        child.once('exit', finish);
        child.on('error', (error) => {
          if (child.pid !== undefined) return;
          run.spawnError = error;
          finish(null, null);
        });
      });
      // The pipe carries nothing, so a reset of it is no news.
      child.stdio[3]?.on('error', () => {});
      const run: Run = { child, exited, logStart, ending: false };
      return run;
    } finally {
      closeSync(log);
    }
  }
}

export async function startProcess(options: ProcessOptions): Promise<SupervisedProcess> {
  const child = new SupervisedProcess(options);
  await child.start();
  return child;
}
