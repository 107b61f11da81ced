/** The search attributes that make Temporal's workflow list a view of the fleet. */
export const searchAttributes = {
  state: { name: 'RollcallState', type: 'KEYWORD' },
  platform: { name: 'RollcallPlatform', type: 'KEYWORD' },
  group: { name: 'RollcallGroup', type: 'KEYWORD' },
  nextDeadline: { name: 'RollcallNextDeadline', type: 'DATETIME' },
} as const;
