export const limits = { outboxLength: 100, historyEvents: 600, runAgeMs: 24 * 3_600_000 } as const;
