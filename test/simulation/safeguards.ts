export interface Safeguard {
  name: string;
  /** The built module in domain/, a piece of it, and what replaces that piece wherever it is. */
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
  'beat',
  'loneBeat = (report, { epoch, seq, atMs })',
  `loneBeat = (report, position, { epoch, seq } = position, atMs = ${time})`,
];

/** Some safeguards matter only under one fault, which then goes into every incident. */
export const faultFor: Record<string, string> = {
  'deaf spells': 'NATS is down',
  'G of hearing before an eviction': 'NATS is down',
  "the workflow's own timing of the delay": "the store's clock jumps",
  'reminding a lost workflow': "Temporal's database is lost",
};

export const safeguards = [
  safeguard('the grace period', 2, stampingBeats('position.atMs - 5000'), 'early verdict', 'deaf hub'),
  safeguard(
    'the eviction delay',
    2,
    [
      'standing',
      'standing.notReadySinceMs + policy.evictionDelayMs',
      'standing.notReadySinceMs + 0.9 * policy.evictionDelayMs',
    ],
    'early eviction',
  ),
  safeguard('the failure threshold', 2, ['judge', '? policy.failureThresholdMs : 0', '? 0 : 0'], 'threshold'),
  safeguard(
    'the wait before a shorter G',
    2,
    ['judge', 'standing.gracePeriodMs < before.gracePeriodMs', 'false'],
    'early shorter grace',
  ),
  safeguard(
    'deaf spells',
    171,
    ['pulse', 'return unbroken ?', 'return previous ?'],
    'deaf hub',
    'early verdict',
    'late verdict',
  ),
  safeguard(
    'G of hearing before an eviction',
    41,
    ['eviction', '!hearing || nowMs - hearing.sinceMs < grace', 'false'],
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
    73,
    ['look', 'countdown: request.countdown', 'countdown: undefined'],
    'early eviction',
  ),
  safeguard(
    'looking before acting',
    2,
    [
      'look',
      'const knownBeat = known && request.beat;',
      'const knownBeat = known && request.beat; if (knownBeat) read = { ...read, beat: knownBeat };',
    ],
    'early verdict',
    'live cluster evicted',
  ),
  safeguard(
    'doubt',
    2,
    [
      'beat',
      'export const isDoubt = (reason) =>',
      'export const isDoubt = (reason) => reason === reasons.neverHeard; (reason) =>',
    ],
    'evicted in doubt',
    'early eviction',
    'early verdict',
  ),
  safeguard('holds', 2, ['eviction', 'nowMs < holdEndMs(', 'false && holdEndMs('], 'evicted while held'),
  safeguard('the pause', 2, ['eviction', 'evidence.paused', 'false'], 'evicted while paused'),
  safeguard(
    'the brake',
    2,
    ['brake', 'const fewestClusters = 3', 'const fewestClusters = 300'],
    'evicted while braked',
  ),
  safeguard(
    "a group's brake",
    6,
    ['pulse', "? 'group' : undefined", '? undefined : undefined'],
    'evicted while braked',
  ),
  safeguard('G after the brake lifts', 2, ['brake', 'nowMs + tally.graceMs +', 'nowMs + 2 *'], 'evicted while braked'),
  safeguard('permits', 41, ['eviction', 'nowMs < (evidence.permitUntilMs ?? -Infinity)', 'true'], 'rate'),
  safeguard(
    'signalling an overdue beat',
    2,
    ['news', 'overdue: isOverdue(member, beat, evidence)', 'overdue: false'],
    'late verdict',
  ),
  safeguard(
    'reminding a lost workflow',
    2,
    ['relay', 'track.hasLaggedTooLong(!canWait && lags(sight), clockMs)', 'false'],
    'late verdict',
    'late recovery',
    'late failure',
    'late eviction',
    'no healing',
    'needless write',
  ),
];
