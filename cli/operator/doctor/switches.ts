/** The hub's settings that doctor takes too, so that a change can be checked before it is made. */
export const switchKeys = [
  'mirrorLeases',
  'manageLifecycle',
  'guard',
  'judgePush',
  'argocdNamespace',
  'argocdSkip',
  'publishClusterProfiles',
] as const;
