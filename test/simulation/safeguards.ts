export interface Safeguard {
  name: string;
  /** The built module, a piece of it, and what replaces that piece wherever it is. */
  cut: [file: string, piece: string, replacement: string];
  /** The invariants that may report it. */
  caughtAs: string[];
  /** Where the search starts. It only saves time: later seeds are tried too. */
  seed: number;
}

const safeguard = (name: string, seed: number, cut: Safeguard['cut'], ...caughtAs: string[]): Safeguard => ({
  name,
  seed,
  cut,
  caughtAs,
});

const stampingBeats = (time: string): Safeguard['cut'] => [
  'domain/liveness/beat',
  'loneBeat = (report, { epoch, seq, atMs })',
  `loneBeat = (report, position, { epoch, seq } = position, atMs = ${time})`,
];
const inGate = (piece: string, replacement: string): Safeguard['cut'] => ['domain/eviction/gate', piece, replacement];

/** Some safeguards matter only under one fault, which then goes into every incident. */
export const faultFor: Record<string, string> = {
  'deaf spells': 'NATS is down',
  'G of hearing before an eviction': 'NATS is down',
  "the workflow's own timing of the delay": "the store's clock jumps",
  'reminding a lost workflow': "Temporal's database is lost",
  'reading the time before the beats': 'beats race looks',
  'reading the Lease again before a verdict': 'beats race looks',
  'dropping evidence that a freeze has made stale': 'replicas freeze in their looks',
  "the bridge's hearing": 'the API server is down',
};

export const safeguards = [
  safeguard('the grace period', 2, stampingBeats('position.atMs - 5000'), 'early verdict', 'deaf hub'),
  safeguard(
    'the eviction delay',
    2,
    ['domain/liveness/standing', '+ policy.evictionDelayMs', '+ 0.9 * policy.evictionDelayMs'],
    'early eviction',
  ),
  safeguard(
    'the failure threshold',
    2,
    ['domain/liveness/judge', '? policy.failureThresholdMs : 0', '? 0 : 0'],
    'threshold',
  ),
  safeguard(
    'the wait before a shorter G',
    2,
    ['domain/liveness/judge', 'standing.gracePeriodMs < before.gracePeriodMs', 'false'],
    'early shorter grace',
  ),
  safeguard(
    'deaf spells',
    2,
    ['domain/liveness/hearing', 'return unbroken ?', 'return previous ?'],
    'deaf hub',
    'early verdict',
    'late verdict',
  ),
  safeguard(
    'G of hearing before an eviction',
    2,
    inGate('!hearing || nowMs - hearing.sinceMs < grace', 'false'),
    'deaf hub',
    'evicted while braked',
  ),
  safeguard(
    "ignoring the agent's clock",
    2,
    stampingBeats('report.sentAtMs ?? position.atMs'),
    'early verdict',
    'late verdict',
    'late recovery',
  ),
  safeguard(
    "the workflow's own timing of the delay",
    2,
    ['domain/liveness/look', 'countdown: request.countdown', 'countdown: undefined'],
    'early eviction',
  ),
  safeguard(
    'looking before acting',
    2,
    [
      'domain/liveness/look',
      'const knownBeat = known && request.beat;',
      'const knownBeat = known && request.beat; if (knownBeat) read = { ...read, beat: knownBeat };',
    ],
    'early verdict',
    'live cluster evicted',
  ),
  safeguard(
    'reading the time before the beats',
    2,
    [
      'activities/evidence',
      'const member = ',
      'Object.assign(storeTime, await store.readStoreTime()); const member = ',
    ],
    'early verdict',
  ),
  safeguard(
    'reading the Lease again before a verdict',
    2,
    ['activities/evidence', 'await rereadLease?.(cluster, signal);', ''],
    'early verdict',
  ),
  safeguard(
    'dropping evidence that a freeze has made stale',
    2,
    ['activities/look', '> limits.evidenceAgeMs', '> Infinity'],
    'early verdict',
    'live cluster evicted',
    'evicted while paused',
  ),
  safeguard(
    "the bridge's hearing",
    2,
    ['domain/liveness/hearing', '!policy.hasLease || natsAlone', 'true'],
    'deaf hub',
  ),
  safeguard(
    'doubt',
    2,
    [
      'domain/liveness/beat',
      'export const isDoubt = (reason) =>',
      'export const isDoubt = (reason) => reason === reasons.neverHeard; (reason) =>',
    ],
    'evicted in doubt',
    'early eviction',
    'early verdict',
  ),
  safeguard('holds', 2, inGate('nowMs < holdEndMs(', 'false && holdEndMs('), 'evicted while held'),
  safeguard(
    'the pause',
    2,
    inGate(
      'function obstacle(standing, cluster, evidence) {',
      'function obstacle(standing, cluster, evidence) { evidence.paused = false;',
    ),
    'evicted while paused',
  ),
  safeguard(
    'the brake',
    2,
    ['domain/eviction/brake', 'const fewestClusters = 3', 'const fewestClusters = 300'],
    'evicted while braked',
  ),
  safeguard(
    "a group's brake",
    2,
    ['domain/relay/pulse', "? 'group' : undefined", '? undefined : undefined'],
    'evicted while braked',
  ),
  safeguard(
    'G after the brake lifts',
    2,
    ['domain/eviction/brake', "nowMs + tally.longestGraceMs('down') +", 'nowMs + 2 *'],
    'evicted while braked',
  ),
  safeguard('permits', 2, inGate('nowMs < (evidence.permitUntilMs ?? -Infinity)', 'true'), 'rate'),
  safeguard(
    'signalling an overdue beat',
    2,
    ['domain/relay/member', 'overdue: sinceMs !== undefined &&', 'overdue: false &&'],
    'late verdict',
  ),
  safeguard(
    'reminding a lost workflow',
    2,
    ['domain/relay/relay', 'lagOf(assessment) !== undefined', 'false'],
    'late verdict',
    'late recovery',
    'late failure',
    'late eviction',
    'no healing',
    'needless write',
  ),
];
