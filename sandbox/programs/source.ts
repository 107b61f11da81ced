import { basename } from 'node:path';
import { describeExit, SupervisedProcess } from '../process.js';
import type { ProgramName } from './catalog.js';
import type { System } from './system.js';

export interface FetchContext {
  /** A scratch folder, shared by all that one source fetches in one fill. */
  dir: string;
  env: NodeJS.ProcessEnv;
  system: System;
  onProgress: (message: string) => void;
}

/** One download. It may hold several programs, and is then fetched once. */
export interface Offer {
  /** What is fetched, for progress messages. Equal labels mean the same download. */
  label: string;
  /** Fetches and unpacks it, and gives the folder that holds the programs. */
  fetch(): Promise<string>;
}

export interface Source {
  name: string;
  /** The downloads that hold the program, best first. It throws if a tool that it needs is missing. */
  offers(program: ProgramName, context: FetchContext): Offer[];
}

export class FetchError extends Error {
  override readonly name = 'FetchError';
}

const TOOL_TIMEOUT_MS = 20 * 60_000;
const REASON_LINES = 3;

/** Runs a tool to its end in the scratch folder. It is supervised, so an interrupted fill leaves none running. */
export async function runTool(command: string, args: readonly string[], { dir, env }: FetchContext): Promise<void> {
  const tool = new SupervisedProcess({ name: basename(command), command, args, dir, cwd: dir, env });
  await tool.start();
  const timer = setTimeout(() => void tool.kill(), TOOL_TIMEOUT_MS);
  const exit = await tool.exited;
  clearTimeout(timer);
  if (exit.code === 0) return;
  const lines = (await tool.logTail()).split('\n').slice(-REASON_LINES);
  const ending = exit.expected ? 'timed out' : describeExit(exit);
  throw new FetchError(`${tool.name} ${ending}: ${lines.map((line) => line.trim()).join(' ')}`);
}
