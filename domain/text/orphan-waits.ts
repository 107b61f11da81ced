/** Why orphans whose delay is over have not been deleted. */
export const waits = {
  Held: 'the cluster is held',
  Paused: 'evictions are paused, or the pause cannot be read',
  Braked: 'too much of the fleet has orphans, or just had; see rollcall orphans release',
  Unsure: 'the brake cannot see enough of the fleet yet; see rollcall orphans release',
  Announced: 'they would have been deleted, but the mode is not enforce',
  RateLimited: 'waiting for a permit',
  ClockJumped: "the store's clock says that the delay is over, but the workflow's timer does not",
  Failed: 'the last check failed, and will be repeated',
} as const;
export type Wait = keyof typeof waits;
