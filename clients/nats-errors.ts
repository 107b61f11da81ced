import type { ErrorCode, NatsError } from 'nats';

/** By name, since the WebSocket client has a class of its own. */
export const asNatsError = (error: unknown): NatsError | undefined =>
  error instanceof Error && error.name === 'NatsError' ? (error as NatsError) : undefined;

export const hasNatsCode = (error: unknown, code: ErrorCode): boolean => asNatsError(error)?.code === (code as string);

/** JetStream's own codes. */
const apiCodes = {
  accountFull: 10002,
  noPeers: 10005,
  insufficientResources: 10023,
  tooManyConsumers: 10026,
  tooManyStreams: 10027,
  noMessage: 10037,
  notForAccount: 10039,
  noStorage: 10047,
  noStream: 10059,
  subjectsTaken: 10065,
  wrongSequence: 10071,
  notClustered: 10074,
  storeFailed: 10077,
  noTier: 10120,
  tooBusy: 10167,
} as const;

export const hasApiCode = (error: unknown, ...names: (keyof typeof apiCodes)[]): boolean =>
  names.some((name) => asNatsError(error)?.api_error?.err_code === apiCodes[name]);
