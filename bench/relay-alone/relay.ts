// The hub's view, pulse and relay in a process of their own. The roster is made up, and signals are only counted.
import { randomUUID } from 'node:crypto';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { systemClock as clock } from '../../clients/clock.js';
import { createLogger } from '../../clients/log.js';
import { Metrics } from '../../clients/metrics.js';
import { connectNats } from '../../clients/nats.js';
import { Store } from '../../clients/store.js';
import { reasons } from '../../domain/liveness/beat.js';
import { type Policy, settingsHash } from '../../domain/liveness/policy.js';
import { hearingAt } from '../../domain/liveness/hearing.js';
import type { Standing } from '../../domain/liveness/standing.js';
import { readCluster, type Reading } from '../../platforms/cluster.js';
import { native } from '../../platforms/native/platform.js';
import { Pulser } from '../../workers/relay/pulse.js';
import { RelayWorker } from '../../workers/relay/relay.js';
import { View } from '../../workers/view/view.js';
import { serve } from '../child.js';
import { clusterIdOf, fleetNames } from '../names.js';
import type { Timings } from '../options.js';

export interface RelayReport {
  /** In Prometheus' format. */
  metrics: string;
  hearing: boolean;
  /** These two are since the last report. */
  longestStallMs: number;
  deafSpells: number;
}

const log = createLogger({ level: 'error', format: 'json' });
const metrics = new Metrics().ofProcess();
const stalls = monitorEventLoopDelay({ resolution: 50 });
const signals = { signalCluster: (): Promise<void> => Promise.resolve() };
let hearingSinceMs = (): number | undefined => undefined;
let deafSpells = 0;

function addReadyCluster(view: View, reading: Reading, name: string): void {
  const cluster = readCluster(reading, { metadata: { name, uid: randomUUID(), resourceVersion: '1' }, spec: {} });
  const sinceMs = Date.now() - 3_600_000;
  const standing: Standing = {
    version: 1,
    uid: cluster.uid,
    revision: 1,
    terms: settingsHash(cluster),
    verdict: 'ready',
    reason: reasons.received,
    message: '',
    sinceMs,
    watchedSinceMs: sinceMs,
    heard: true,
    clusterId: clusterIdOf(name),
    gracePeriodMs: cluster.policy.gracePeriodMs,
  };
  view.upsert(cluster, standing, false);
}

const relay = {
  async start(natsUrl: string, size: number, { intervalMs, graceMs }: Timings): Promise<void> {
    const store = await Store.open(await connectNats({ natsUrl }, log, { name: 'rollcall-hub' }));
    const timings = { heartbeatIntervalMs: intervalMs, gracePeriodMs: graceMs, maxHoldMs: 3_600_000 };
    const defaults: Policy = { ...native.defaults, ...timings };
    const reading = { platform: native, defaults, brakeGroupLabel: 'topology.kubernetes.io/region' };
    const view = new View({ store, clock }, { observing: false, streamReplicas: 1 }, metrics, log);
    view.isPaused = () => false;
    for (const name of fleetNames(size)) addReadyCluster(view, reading, name);

    const common = { view, clock, log, brakeThreshold: 0.55 };
    const facts = { ...reading, platform: native.name, mirrorLeases: false, manageLifecycle: false };
    const settings = { ...common, togetherThreshold: 0.25, evictionBudget: 0.2, incidentDelay: 'never' } as const;
    const pulser = new Pulser({ ...common, settings, store, facts, isAble: () => true });
    const worker = new RelayWorker({
      ...common,
      signals,
      metrics,
      checkpointInterval: 'auto',
      isActive: () => pulser.isActive(),
      onOverdue: () => undefined,
    });
    const { signal } = new AbortController();
    void Promise.all([view.follower.run(signal), pulser.run(signal), worker.run(signal)]);

    hearingSinceMs = () => {
      const moment = view.moment();
      return moment && hearingAt(moment.pulse, moment.nowMs)?.sinceMs;
    };
    let lastMs: number | undefined;
    setInterval(() => {
      const sinceMs = hearingSinceMs();
      if (lastMs !== undefined && sinceMs !== lastMs) deafSpells += 1;
      lastMs = sinceMs;
    }, 250);
    stalls.enable();
  },

  async report(): Promise<RelayReport> {
    const report = { hearing: hearingSinceMs() !== undefined, longestStallMs: stalls.max / 1e6, deafSpells };
    stalls.reset();
    deafSpells = 0;
    return { ...report, metrics: await metrics.registry.metrics() };
  },
};

export type RelayProcess = typeof relay;
serve(relay);
