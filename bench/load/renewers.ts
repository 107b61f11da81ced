// The peer's agents, in a process of their own. Each updates its Node's Lease without reading it, with the same jitter as rollcall's.
import { connectKubernetes, type Kube } from '../../clients/kubernetes/client.js';
import { leaseResource } from '../../clients/kubernetes/leases.js';
import { type KubeObject, microTime } from '../../clients/kubernetes/objects.js';
import { serve } from '../child.js';
import { percentile } from '../measure/stats.js';
import type { Timings } from '../options.js';
import { inParallel } from '../pacing.js';
import { leaseRef, nodes } from '../peer/resources.js';
import { runInBackground } from './background.js';

export interface Renewals {
  renewals: number;
  failures: number;
  /** From when a renewal was due until it was stored. One still under way counts with its time so far. */
  p99DelayMs: number;
}

interface Renewer {
  lease?: KubeObject;
  timer?: NodeJS.Timeout;
  running: boolean;
  lastBeatMs: number;
  dueAtMs: number;
}

const call = { timeoutMs: 30_000 };
/** Beyond this, renewals wait their turn. Without it a slow moment turns into a storm of TLS handshakes. */
const mostInFlight = 64;

const renewers = new Map<string, Renewer>();
const waiting: string[] = [];
let inFlight = 0;
let kube: Kube;
let timings: Timings;
let tally = { failures: 0, delaysMs: [] as number[] };

function schedule(name: string, renewer: Renewer, dueAtMs: number): void {
  clearTimeout(renewer.timer);
  renewer.dueAtMs = dueAtMs;
  renewer.timer = setTimeout(() => waiting.push(name) && void drain(), Math.max(0, dueAtMs - performance.now()));
}

async function drain(): Promise<void> {
  if (inFlight >= mostInFlight) return;
  inFlight += 1;
  for (let name; (name = waiting.shift()) !== undefined;) await renew(name);
  inFlight -= 1;
}

async function renew(name: string): Promise<void> {
  const renewer = renewers.get(name);
  if (!renewer?.running) return;
  const startedAtMs = performance.now();
  try {
    const lease = renewer.lease ?? (await kube.get(leaseRef(name), call));
    if (!lease) throw new Error('the Lease is gone');
    const nowMs = Date.now();
    // Without managedFields the server keeps its own, and has less to decode.
    const metadata = { ...lease.metadata, managedFields: undefined };
    const spec = { ...(lease.spec as object), renewTime: microTime(nowMs) };
    renewer.lease = await kube.update(leaseRef(name), { metadata, spec }, call);
    renewer.lastBeatMs = nowMs;
    tally.delaysMs.push(performance.now() - renewer.dueAtMs);
  } catch {
    renewer.lease = undefined;
    if (renewer.running) tally.failures += 1;
  }
  if (renewer.running) schedule(name, renewer, startedAtMs + timings.intervalMs * (1 + Math.random() / 4));
}

function readyStatus(): object {
  const now = new Date().toISOString();
  return { conditions: [{ type: 'Ready', status: 'True', lastHeartbeatTime: now, lastTransitionTime: now }] };
}

function start(name: string): void {
  const renewer = renewers.get(name) as Renewer;
  renewer.running = true;
  schedule(name, renewer, performance.now() + Math.random() * timings.intervalMs);
}

async function join(name: string): Promise<void> {
  await kube.create(nodes, { metadata: { name }, status: readyStatus() }, call);
  const metadata = { name, namespace: leaseRef(name).namespace };
  const leaseDurationSeconds = Math.ceil(timings.graceMs / 1000);
  const spec = { holderIdentity: name, leaseDurationSeconds, renewTime: microTime(Date.now()) };
  const lease = await kube.create(leaseResource, { metadata, spec }, call);
  renewers.set(name, { lease, running: false, lastBeatMs: Date.now(), dueAtMs: 0 });
  start(name);
}

const methods = {
  async configure(kubeconfig: string, given: Timings): Promise<void> {
    kube = await connectKubernetes({ kubeconfig });
    timings = given;
  },

  /** Makes their Nodes and Leases, and starts them. */
  join: (names: string[]): Promise<void> => inParallel(names, 16, join),

  /** As a kubelet does, each says that its Node is Ready again. */
  revive: (names: string[]): Promise<void> =>
    inParallel(names, 16, async (name) => {
      await kube.patch({ resource: nodes, name }, { status: readyStatus() }, { ...call, subresource: 'status' });
      start(name);
    }),

  stop(names: string[]): void {
    for (const name of names) {
      const renewer = renewers.get(name) as Renewer;
      renewer.running = false;
      clearTimeout(renewer.timer);
    }
  },

  lastBeatMs: (name: string): number => (renewers.get(name) as Renewer).lastBeatMs,

  /** Since the last call. */
  tally(): Renewals {
    const { failures, delaysMs } = tally;
    tally = { failures: 0, delaysMs: [] };
    const nowMs = performance.now();
    const owed = [...renewers.values()].filter(({ running, dueAtMs }) => running && dueAtMs < nowMs);
    const all = delaysMs.concat(owed.map(({ dueAtMs }) => nowMs - dueAtMs));
    return { renewals: delaysMs.length, failures, p99DelayMs: percentile(all, 0.99) ?? 0 };
  },
};

export type Renewers = typeof methods;
runInBackground();
serve(methods);
