/**
 * Bounds on queues, sizes and rates; see also `orphanLimits` and `nodeLimits`. The docs give those that users
 * can meet.
 */
export const limits = {
  /** A larger beat still shows life, but is not read. */
  beatBytes: 64 * 1024,
  /** Faster beats still show life; they are counted as refused and merged. */
  beatsPerSecond: 20,
  /** Names without a cluster object whose last beat stays in the store. */
  unknownNames: 1_000,
  reasonLength: 128,
  messageBytes: 512,
  identifierLength: 128,
  /** A person's reason for a hold, a pause or an approval. */
  operatorReasonBytes: 200,

  /** Signals that one cluster may cause at once, before it is slowed to a steady rate. */
  signalBurst: 10,
  signalsInFlight: 16,
  /** Enrolments that are signalled but not yet written, so that verdicts never queue behind many of them. */
  enrolmentsInFlight: 32,
  /**
   * The same for verdicts that signals cause. The rest wait in the relay, where urgent news can pass them and stale
   * news is dropped. In Temporal a backlog costs database writes, and pushes workflows out of the worker's cache.
   */
  verdictsInFlight: 32,
  /** With this many clusters waiting for a signal or a verdict, the look after each signal is a local activity. */
  backlog: 32,
  /** Reminders to workflows whose object lags behind the evidence. */
  remindersPerSecond: 10,
  uncachedAssignmentReads: 8,
  /** Open incidents that a pulse names. With more groups down, the whole fleet has one. It names as many closed ones. */
  incidents: 200,
  /** With more clusters in incidents, one Event speaks for their verdicts, and their looks are local activities. */
  largeIncident: 500,

  /** How long a cluster's API server has to answer. */
  questionMs: 4_000,
  /** An eviction needs an answer that is no older. */
  answerAgeMs: 10_000,
  questionsPerSecond: 50,
  /** For each replica. It is more than can hang at that rate, so a question never waits for another's answer. */
  questionsAtOnce: 256,
  /** With more clusters down, about this many are asked at their verdict and in each grace period. */
  clustersAsked: 500,
  /** Trials of the witnesses of clusters that are well. */
  trialsPerSecond: 5,

  /** Whole checks in one activity, when its writes keep meeting conflicts. */
  conflictAttempts: 6,
  /** A look this little before the end of the grace period waits for it, since the shortest timer may take a second. */
  earlyLookMs: 1_000,
  /** Evidence older than this is read again before a write. */
  evidenceAgeMs: 2_000,
  /** After an answer of the API server that took longer, the cluster's next look gets more time. */
  slowAnswerMs: 1_000,
  /** A look waits this long for what an eviction would touch. */
  impactReadMs: 4_000,
  /** Runs of the released workflows that are asked to cross over. */
  crossingsPerSecond: 10,
} as const;
