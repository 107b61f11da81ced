import type { NatsOptions } from '../../sandbox/servers/nats.js';
import type { TemporalOptions } from '../../sandbox/servers/temporal.js';

/** Every setting that is not a default. The embedded hub, the Compose file and the benchmark all give the servers theirs. */

/** Go collects garbage a third as often, for up to twice the heap. */
const GOGC = '300';

export const tunedTemporal = {
  dynamicConfig: {
    // These two are a full server's defaults. The dev server caches fewer workflows than a large fleet has, and reads
    // the list of search attributes from the database at each use.
    'history.hostLevelCacheMaxSize': 128_000,
    'system.forceSearchAttributesCacheRefreshOnRead': false,
    // A look goes straight back to the worker that asked for it, which saves one of six database transactions.
    'system.enableActivityEagerExecution': true,
    // One matching host gains nothing from partitions, and a task that misses a poller there is written to the database.
    'matching.numTaskqueueReadPartitions': 1,
    'matching.numTaskqueueWritePartitions': 1,
    // The search index shares the database with the verdicts, and with 512 workers it would take most turns at it.
    'history.visibilityProcessorSchedulerWorkerCount': 2,
  },
  // 64 MiB of pages in place of 2, and a checkpoint after 40 MiB of log in place of 4. Compose has PostgreSQL instead.
  sqlitePragmas: { cache_size: -65_536, wal_autocheckpoint: 10_000, temp_store: 'MEMORY' },
  variables: { GOGC },
} satisfies Partial<TemporalOptions>;

/** A beat passes through four goroutines. On one thread they hand it on without waking another core each time. */
export const tunedNats = { variables: { GOMAXPROCS: '1', GOGC } } satisfies Partial<NatsOptions>;

/**
 * Temporal's core takes aligned blocks of about 370 KiB, and glibc 2.36 seldom uses one again once it is freed, so the hub
 * grows by megabytes a minute. With this, such a block goes back to the system. It must be set before the hub starts, as
 * the image does.
 */
export const tunedHub = { MALLOC_MMAP_THRESHOLD_: '262144' };
