export interface Safeguard {
  name: string;
  /** The built module, a piece of it, and what replaces that piece wherever it is. */
  cut: [file: string, piece: string, replacement: string];
  /** The invariants that may report it. */
  caughtAs: string[];
  /** Some safeguards matter only under one fault, which then goes into every incident. */
  fault?: string;
  /** Where the search starts. It only saves time: later seeds are tried too. */
  seed: number;
}

const stampingBeats = (time: string): Safeguard['cut'] => [
  'domain/liveness/beat',
  'loneBeat = (report, { epoch, seq, atMs })',
  `loneBeat = (report, position, { epoch, seq } = position, atMs = ${time})`,
];
const notDoubt = (test: string): Safeguard['cut'] => [
  'domain/liveness/beat',
  'doubts.includes(reason)',
  `doubts.includes(reason) && !(${test})`,
];
const inModule =
  (file: string) =>
  (piece: string, replacement: string): Safeguard['cut'] => [file, piece, replacement];
const inGate = inModule('domain/eviction/gate');
const inJudge = inModule('domain/liveness/judge');
const inWitnesses = inModule('domain/eviction/witnesses');
const inBrake = inModule('domain/eviction/brake');
const inIncidents = inModule('domain/eviction/incidents');
const inRestore = inModule('domain/liveness/restore');

export const safeguards: Safeguard[] = [
  {
    name: 'the grace period',
    cut: stampingBeats('position.atMs - 5000'),
    caughtAs: ['early verdict', 'deaf hub'],
    seed: 3,
  },
  {
    name: 'the eviction delay',
    cut: ['domain/liveness/standing', '+ policy.evictionDelayMs', '+ 0.9 * policy.evictionDelayMs'],
    caughtAs: ['early eviction'],
    fault: 'clusters die one by one',
    seed: 5,
  },
  {
    name: 'the failure threshold',
    cut: inJudge('policy.failureThresholdMs', '0'),
    caughtAs: ['threshold'],
    fault: 'a bad release rolls out',
    seed: 5,
  },
  {
    name: 'the wait before a shorter G',
    cut: inJudge('if (!quicker)', 'if (true)'),
    caughtAs: ['early shorter grace'],
    seed: 64,
  },
  {
    name: 'deaf spells',
    cut: ['domain/liveness/hearing', 'Math.max(shortestGapMs, graceMs / 4)', '1e9'],
    caughtAs: ['deaf hub', 'early verdict', 'late verdict'],
    fault: 'NATS is down',
    seed: 14,
  },
  {
    name: 'G of hearing before an eviction',
    cut: inGate('!hearing || nowMs - hearing.sinceMs < grace', 'false'),
    caughtAs: ['deaf hub'],
    fault: 'NATS is down',
    seed: 159,
  },
  {
    name: "ignoring the agent's clock",
    cut: stampingBeats('report.sentAtMs ?? position.atMs'),
    caughtAs: ['early verdict', 'late verdict', 'late recovery'],
    seed: 3,
  },
  {
    name: "the workflow's own timing of the delay",
    cut: ['domain/liveness/look', 'countdown: request.countdown', 'countdown: undefined'],
    caughtAs: ['early eviction'],
    fault: "the store's clock jumps",
    seed: 354,
  },
  {
    name: 'looking before acting',
    cut: [
      'domain/liveness/look',
      'const knownBeat = known && request.beat;',
      'const knownBeat = known && request.beat; if (knownBeat) read = { ...read, beat: knownBeat };',
    ],
    caughtAs: ['early verdict', 'live cluster evicted'],
    seed: 3,
  },
  {
    name: 'reading the time before the beats',
    cut: [
      'activities/evidence',
      'const member = ',
      'Object.assign(storeTime, await store.readStoreTime()); const member = ',
    ],
    caughtAs: ['early verdict'],
    fault: 'beats race looks',
    seed: 87,
  },
  {
    name: 'reading the Lease again before a verdict',
    cut: ['activities/evidence', 'await rereadLease?.(cluster, signal);', ''],
    caughtAs: ['early verdict'],
    fault: 'a renewal races the watches',
    seed: 61,
  },
  {
    name: 'dropping evidence that a freeze has made stale',
    cut: ['activities/look', '> limits.evidenceAgeMs', '> Infinity'],
    caughtAs: ['early verdict', 'live cluster evicted', 'evicted while paused', 'early eviction'],
    fault: 'replicas freeze in their looks',
    seed: 118,
  },
  {
    name: "the bridge's hearing",
    cut: ['domain/liveness/hearing', '!policy.hasLease || natsAlone', 'true'],
    caughtAs: ['deaf hub'],
    fault: 'the API server is down',
    seed: 16,
  },
  {
    name: 'doubt',
    cut: notDoubt('reason === reasons.malformed || reason === reasons.conflict'),
    caughtAs: ['evicted in doubt', 'live cluster evicted', 'early eviction', 'early verdict'],
    seed: 47,
  },
  {
    name: "doubt for the agent's own trouble",
    cut: notDoubt('reason === reasons.cannotCheck'),
    caughtAs: ['evicted in doubt', 'live cluster evicted', 'early eviction', 'early verdict'],
    fault: 'credentials expire',
    seed: 33,
  },
  {
    name: 'holds',
    cut: inGate('nowMs < holdEndMs(', 'false && holdEndMs('),
    caughtAs: ['evicted while held'],
    seed: 36,
  },
  {
    name: 'the pause',
    cut: inGate(
      'function obstacle(standing, cluster, evidence) {',
      'function obstacle(standing, cluster, evidence) { evidence.paused = false;',
    ),
    caughtAs: ['evicted while paused'],
    fault: 'clusters die one by one',
    seed: 9,
  },
  {
    name: 'permits',
    cut: inGate('nowMs < (evidence.permitUntilMs ?? -Infinity)', 'true'),
    caughtAs: ['rate'],
    fault: 'most of the fleet is cut off',
    seed: 159,
  },
  {
    name: 'signalling an overdue beat',
    cut: ['domain/relay/member', 'overdue: sinceMs !== undefined &&', 'overdue: false &&'],
    caughtAs: ['late verdict'],
    seed: 3,
  },
  {
    name: 'reminding a lost workflow',
    cut: ['domain/relay/relay', 'lagOf(assessment) !== undefined', 'false'],
    caughtAs: [
      'late verdict',
      'late recovery',
      'late failure',
      'late eviction',
      'unexplained wait',
      'no healing',
      'needless write',
    ],
    fault: "Temporal's database is lost",
    seed: 5,
  },
  {
    name: 'witnesses',
    cut: inGate('nowMs < stillAnswersUntilMs(standing, cluster)', 'false'),
    caughtAs: ['reachable cluster evicted', 'evicted soon after an answer'],
    fault: 'clusters fail after their agents',
    seed: 3,
  },
  {
    name: 'taking a refusal for life',
    cut: inWitnesses('[401, 403, 429].includes(status)', 'false'),
    caughtAs: ['reachable cluster evicted'],
    fault: 'clusters fail after their agents',
    seed: 18,
  },
  {
    name: 'asking again just before an eviction',
    cut: inWitnesses(
      'cluster.witness !== undefined &&',
      'cluster.witness !== undefined && standing.reply?.says !== "none" &&',
    ),
    caughtAs: ['reachable cluster evicted'],
    fault: 'clusters return without their agents',
    seed: 18,
  },
  {
    name: 'asking again while a cluster answers',
    cut: inWitnesses("if (standing.aliveBy === 'direct')", 'if (false)'),
    caughtAs: ['late eviction'],
    fault: 'clusters fail after their agents',
    seed: 97,
  },
  {
    name: 'G after the answers stop',
    cut: inWitnesses('+ standing.gracePeriodMs', ''),
    caughtAs: ['evicted soon after an answer'],
    fault: 'clusters fail after their agents',
    seed: 3,
  },
  {
    name: "heeding a sender's own reason",
    cut: inWitnesses("sawItFail.includes(reason) ? ['alive'] : []", "['alive']"),
    caughtAs: ['late eviction'],
    fault: 'clusters fail after their agents',
    seed: 297,
  },
  {
    name: "the fleet's share",
    cut: inBrake('trips(down, counted, threshold) ||', ''),
    caughtAs: ['evicted from an incident'],
    fault: 'clusters die one by one',
    seed: 72,
  },
  {
    name: 'the rule for a fleet of two',
    cut: inBrake('down === 2 && counted === 2', 'false'),
    caughtAs: ['evicted from an incident'],
    fault: 'most of the fleet is cut off',
    seed: 251,
  },
  {
    name: "a group's share",
    cut: inBrake('trips(all.length, of, brakeThreshold)', 'false'),
    caughtAs: ['evicted from an incident'],
    fault: 'a region is cut off',
    seed: 244,
  },
  {
    name: 'the rule for clusters that go down together',
    cut: inBrake('trips(count, of, togetherThreshold)', 'false'),
    caughtAs: ['evicted from an incident'],
    fault: 'a balancer fails',
    seed: 16,
  },
  {
    name: 'the budget',
    cut: inBrake('Math.max(fewestClusters, share)', 'Infinity'),
    caughtAs: ['over budget'],
    fault: 'clusters die one by one',
    seed: 16,
  },
  {
    name: 'an incident that outlasts its rule',
    cut: inIncidents('if (size === 0)', 'if (size === 0 || !tripping)'),
    caughtAs: ['evicted from an incident'],
    fault: 'credentials expire',
    seed: 483,
  },
  {
    name: 'the close of a repaired incident',
    cut: inIncidents("? 'repaired' : undefined", '? undefined : undefined'),
    caughtAs: ['late eviction'],
    fault: 'most of the fleet is cut off',
    seed: 2,
  },
  {
    name: 'a new delay after an incident',
    cut: inJudge('incidentClosed && restrained', 'false'),
    caughtAs: ['evicted from an incident'],
    fault: 'most of the fleet is cut off',
    seed: 14,
  },
  {
    name: 'membership in the standing',
    cut: inJudge('joined = down &&', 'joined = false &&'),
    caughtAs: ['late eviction', 'evicted from an incident'],
    fault: 'most of the fleet is cut off',
    seed: 2,
  },
  {
    name: "an incident's announcement",
    cut: inIncidents('incident.announced = true', ''),
    caughtAs: ['late eviction'],
    fault: 'most of the fleet is cut off',
    seed: 2,
  },
  {
    name: 'the lapse of an approval',
    cut: inGate('approval.outageMs === outageStartMs(standing)', 'isDownVerdict(standing)'),
    caughtAs: ['evicted from an incident', 'early eviction', 'over budget', 'evicted in doubt', 'live cluster evicted'],
    fault: 'most of the fleet is cut off',
    seed: 21,
  },
  {
    name: "a restored cluster's eviction",
    cut: inRestore('if (!evicted)', 'if (true)'),
    caughtAs: ['restore forgotten'],
    fault: 'objects are restored',
    seed: 9,
  },
  {
    name: "keeping a restored cluster's namespace",
    cut: ['platforms/native/lifecycle', 'if (owner === uid)', 'if (owner !== uid) await kube.delete(ref); else'],
    caughtAs: ['namespace deleted'],
    fault: 'objects are restored',
    seed: 3,
  },
  {
    name: 'having heard a restored cluster',
    cut: inRestore('heard: heard || evicted', 'heard: evicted'),
    caughtAs: ['restore forgotten'],
    fault: 'objects are restored',
    seed: 5,
  },
];
