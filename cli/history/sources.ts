import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Client } from '@temporalio/client';
import type { TemporalSettings } from '../../clients/temporal.js';
import { describeError } from '../../clients/waiting.js';
import { clusterWorkflowId, fleetWorkflowId, isClusterName } from '../../domain/protocol/names.js';
import { NotAHistory, readRecording } from '../../reports/history/file.js';
import { joinRecordings, type Recording } from '../../reports/history/runs.js';
import { fetchRecording, runningWorkflowIds } from '../../reports/history/server.js';
import { type Servers, Unreachable } from '../connect.js';

export class UnknownWorkflow extends Error {
  override readonly name = 'UnknownWorkflow';
}

/** A history that could not be fetched or read, which must not keep the others from being looked at. */
export interface Unread {
  target: string;
  error: unknown;
}

/** Recordings that are read as they are needed, so that a large fleet's are never all in memory. */
export interface Source {
  count: number;
  recordings: AsyncIterable<Recording | Unread> | (Recording | Unread)[];
}

const fetchesInFlight = 8;

/** A cluster's name, or a whole workflow id such as `orphans:edge-1`. */
const isName = (target: string): boolean => isClusterName(target.replace(/^[a-z]+:/, ''));

/** The files that a target stands for. Undefined when it is a name: a folder that happens to share one does not count. */
async function filesOf(target: string): Promise<string[] | undefined> {
  const found = await stat(target).catch(() => undefined);
  if (isName(target) && !found?.isFile() && !target.endsWith('.json')) return undefined;
  if (!found && !/[/\\]|\.\w+$/.test(target))
    throw new UnknownWorkflow(`"${target}" is neither a cluster's name nor a file`);
  if (!found?.isDirectory()) return [target];
  const names = (await readdir(target)).filter((name) => /\.json$/i.test(name)).sort();
  if (names.length === 0) throw new NotAHistory(`${target} holds no .json file`);
  return names.map((name) => join(target, name));
}

async function ask<T>(servers: Servers<TemporalSettings>, call: (client: Client) => Promise<T>): Promise<T> {
  const client = await servers.temporal();
  return call(client).catch((cause: unknown) => {
    const { temporalAddress, temporalNamespace } = servers.values;
    const where = `Temporal at ${temporalAddress}, namespace ${temporalNamespace}`;
    throw new Unreachable(`Cannot read from ${where}: ${describeError(cause)}`, { cause });
  });
}

async function fetchNamed(servers: Servers<TemporalSettings>, name: string, runs: number): Promise<Recording> {
  const ids = name.includes(':') ? [name] : [clusterWorkflowId(name), ...(name === fleetWorkflowId ? [name] : [])];
  for (const id of ids) {
    const recording = await ask(servers, (client) => fetchRecording(client, id, runs));
    if (recording) return recording;
  }
  const { temporalNamespace } = servers.values;
  throw new UnknownWorkflow(
    `no history of ${name}: Temporal has no workflow ${ids.at(-1)} in namespace ${temporalNamespace}`,
  );
}

/** Names are fetched and files are read. Temporal is not asked unless there is a name among them. */
export async function readTargets(
  servers: Servers<TemporalSettings>,
  targets: string[],
  runs: number,
): Promise<{ recordings: Recording[]; unread: Unread[] }> {
  const recordings: Recording[] = [];
  const unread: Unread[] = [];
  for (const target of targets) {
    const files = await filesOf(target);
    if (!files) recordings.push(await fetchNamed(servers, target, runs));
    for (const file of files ?? [])
      await readRecording(file).then(
        (read) => recordings.push(read),
        (error: unknown) => unread.push({ target: file, error }),
      );
  }
  if (unread[0] && recordings.length === 0) throw unread[0].error;
  return { recordings: joinRecordings(recordings), unread };
}

export async function everyRunning(
  servers: Servers<TemporalSettings>,
  runs: number,
  wanted: (workflowId: string) => boolean,
): Promise<Source> {
  const ids = (await ask(servers, runningWorkflowIds)).filter(wanted);
  async function* recordings(): AsyncIterable<Recording | Unread> {
    for (let at = 0; at < ids.length; at += fetchesInFlight) {
      const batch = ids.slice(at, at + fetchesInFlight);
      const fetched = await Promise.all(
        batch.map((target) =>
          ask(servers, (client) => fetchRecording(client, target, runs)).catch((error: unknown): Unread => ({
            target,
            error,
          })),
        ),
      );
      // When a whole batch fails, the fault is the server's.
      const failed = fetched.filter((each) => each && 'error' in each);
      if (failed.length === fetchesInFlight) throw (failed[0] as Unread).error;
      yield* fetched.filter((recording) => recording !== undefined);
    }
  }
  return { count: ids.length, recordings: recordings() };
}
