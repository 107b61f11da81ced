import { keys } from '../../domain/protocol/names.js';
import { formatDuration } from '../../domain/text/duration.js';
import { formatTime, parseTime } from '../../domain/text/text.js';
import type { HubValues, Servers } from '../connect.js';
import { terminal, type Voice } from '../output/print.js';
import { SettingError } from '../settings/errors.js';
import { duration } from '../settings/types.js';
import { hubTimeMs } from './clock.js';
import { annotate, type Choice, findClusters } from './clusters.js';

export const holdLength = duration({ minMs: 1_000 });

const reportAs =
  (what: string, { say }: Voice) =>
  (names: string[]) =>
    say(names.map((name) => `${name} ${what}`));

export async function hold(
  servers: Servers<HubValues>,
  choice: Choice,
  forMs: number,
  reason?: string,
  voice = terminal,
): Promise<void> {
  const [kube, hub] = await Promise.all([servers.kube(), servers.hub()]);
  const { maxHoldMs } = hub.reading.defaults;
  if (forMs > maxHoldMs) {
    const whose =
      hub.source === 'pulse' ? "the hub's maxHold" : "maxHold here; if the hub's is longer, give --max-hold";
    throw new SettingError(
      `A hold cannot last ${formatDuration(forMs)}. The most is ${formatDuration(maxHoldMs)}, ${whose}.`,
    );
  }
  const objects = await findClusters(kube, hub, choice);
  // The annotation has whole seconds, and a hold must not be shorter than was asked.
  const untilMs = Math.floor(((await hubTimeMs(servers)) + forMs) / 1000) * 1000 + 1000;
  const until = formatTime(untilMs);
  await annotate(
    kube,
    hub,
    objects,
    { [keys.holdUntil]: until, [keys.holdReason]: reason ?? null },
    reportAs(`held until ${until}`, voice),
  );

  for (const { metadata } of objects) {
    const formerMs = parseTime(metadata.annotations?.[keys.holdUntil]?.trim() ?? '') ?? 0;
    if (formerMs > untilMs) voice.warn(`${metadata.name} had a longer hold, until ${formatTime(formerMs)}`);
    if (metadata.labels?.[keys.state] === 'evicted')
      voice.warn(`${metadata.name} is evicted already, and a hold does not undo that`);
  }
}

export async function release(servers: Servers<HubValues>, choice: Choice, voice = terminal): Promise<void> {
  const [kube, hub] = await Promise.all([servers.kube(), servers.hub()]);
  const held = (await findClusters(kube, hub, choice)).filter(({ metadata: { name, annotations = {} } }) => {
    const isHeld = keys.holdUntil in annotations || keys.holdReason in annotations;
    if (!isHeld && 'names' in choice) voice.note(`${name} was not held`);
    return isHeld;
  });
  if (held.length === 0 && 'selector' in choice) voice.note('None of those clusters was held');
  await annotate(kube, hub, held, { [keys.holdUntil]: null, [keys.holdReason]: null }, reportAs('released', voice));
}
