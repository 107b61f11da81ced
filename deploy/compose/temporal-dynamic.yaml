# Temporal's dynamic configuration. rollcall works without any of it. cli/embedded/tuning.ts gives the reasons.
history.hostLevelCacheMaxSize: [{ value: 128000 }]
system.forceSearchAttributesCacheRefreshOnRead: [{ value: false }]
system.enableActivityEagerExecution: [{ value: true }]
# Tasks that wait in other partitions are no longer read. On a server in use, lower the write partitions first, and the
# read partitions once the hub has caught up.
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
history.visibilityProcessorSchedulerWorkerCount: [{ value: 2 }]
