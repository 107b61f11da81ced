import { intervalsPerGrace, type Policy, timingNames } from '../../domain/liveness/policy.js';
import { formatDuration } from '../../domain/text/duration.js';
import type { Reading } from '../../platforms/cluster.js';
import { platformNamed } from '../../platforms/index.js';
import { SettingError } from './errors.js';
import type { settings } from './table.js';
import type { SettingValues } from './types.js';

/** The settings that decide how cluster objects are read. */
export const readingKeys = [
  'platform',
  'mode',
  ...timingNames,
  'maxHold',
  'brakeGroupLabel',
  'argocdNamespace',
  'mirrorLeases',
  'manageLifecycle',
  'guard',
  'judgePush',
] as const;

/** Lays the settings that were given over the platform's own defaults. */
export function readingFrom(values: SettingValues<typeof settings, (typeof readingKeys)[number]>): Reading {
  const platform = platformNamed(values.platform, values);
  const defaults: Policy = {
    ...platform.defaults,
    mode: values.mode ?? platform.defaults.mode,
    maxHoldMs: values.maxHold,
  };
  for (const name of timingNames)
    if (values[name] !== undefined) Object.assign(defaults, { [`${name}Ms`]: values[name] });

  // Where each cluster has an interval of its own, the grace period follows it, unless one is given.
  const { graceInIntervals } = platform.defaults;
  if (graceInIntervals !== undefined) {
    if (values.gracePeriod === undefined) defaults.gracePeriodMs = graceInIntervals * defaults.heartbeatIntervalMs;
    else delete defaults.graceInIntervals;
    defaults.startupGracePeriodMs = values.startupGracePeriod ?? defaults.gracePeriodMs;
  }

  const intervalIsKnown = graceInIntervals === undefined || values.heartbeatInterval !== undefined;
  const shortestMs = intervalsPerGrace * defaults.heartbeatIntervalMs;
  if (intervalIsKnown && defaults.gracePeriodMs < shortestMs) {
    throw new SettingError(
      `gracePeriod cannot be ${formatDuration(defaults.gracePeriodMs)} while heartbeatInterval is ` +
        `${formatDuration(defaults.heartbeatIntervalMs)}. It must be at least three intervals, ${formatDuration(shortestMs)}.`,
    );
  }
  return { platform, defaults, brakeGroupLabel: values.brakeGroupLabel };
}
