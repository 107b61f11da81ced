# Temporal's dynamic configuration. rollcall works without any of it. cli/embedded/tuning.ts gives the reasons.
history.hostLevelCacheMaxSize: [{ value: 128000 }]
system.forceSearchAttributesCacheRefreshOnRead: [{ value: false }]
system.enableActivityEagerExecution: [{ value: true }]
matching.numTaskqueueReadPartitions:
  - { value: 1 }
  # Format 1 may have left tasks in any of the four partitions of its task queues.
  - { value: 4, constraints: { taskQueueName: rollcall } }
  - { value: 4, constraints: { taskQueueName: rollcall-deliveries } }
matching.numTaskqueueWritePartitions: [{ value: 1 }]
history.visibilityProcessorSchedulerWorkerCount: [{ value: 2 }]
