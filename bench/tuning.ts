import type { NatsOptions } from '../sandbox/servers/nats.js';
import type { TemporalOptions } from '../sandbox/servers/temporal.js';

/** Temporal's dev server, set up for a large fleet. */
export const tunedTemporal = {
  dynamicConfig: {
    // Its own cache is smaller than the fleet, and its throttles are meant for a laptop's trials.
    'history.hostLevelCacheMaxSize': 128_000,
    'system.forceSearchAttributesCacheRefreshOnRead': false,
    'frontend.rps': 20_000,
    'frontend.namespaceRPS': 20_000,
    'matching.rps': 20_000,
    'history.rps': 20_000,
    'matching.persistenceMaxQPS': 20_000,
    'admin.matchingNamespaceTaskqueueToPartitionDispatchRate': 20_000,
    // A look goes straight back to the worker that asked for it, which saves one of six database transactions.
    'system.enableActivityEagerExecution': true,
    // One matching host gains nothing from partitions, and a task that misses a poller there is written to the database.
    'matching.numTaskqueueReadPartitions': 1,
    'matching.numTaskqueueWritePartitions': 1,
    // Indexing shares the one SQLite connection, and with 512 workers it would take most turns at it.
    'history.visibilityProcessorSchedulerWorkerCount': 2,
    'history.visibilityProcessorMaxPollRPS': 2,
  },
  // 64 MiB of pages in place of 2, and a checkpoint after 40 MiB of log in place of 4.
  sqlitePragmas: { cache_size: -65_536, wal_autocheckpoint: 10_000, temp_store: 'MEMORY' },
  variables: { GOGC: '300' },
} satisfies Partial<TemporalOptions>;

/** A beat passes through four goroutines. On one thread they hand it on without waking another core each time. */
export const tunedNats = { variables: { GOMAXPROCS: '1', GOGC: '300' } } satisfies Partial<NatsOptions>;
