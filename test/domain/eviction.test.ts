import { describe, expect, it } from 'vitest';
import { at, fleetOf } from './fixtures.js';
import { Timeline } from './timeline.js';

/** Unknown at 140 s, and due at 440 s. */
const dying = (policy = {}) => new Timeline(policy).beat().until(100).die();
const afterVerdict = async (hub: Timeline) => (await hub.story()).slice(2);

describe('a hold', () => {
  const hold = { untilMs: at(1_900) };

  it('lets a cluster be away for 20 of its 30 minutes', async () => {
    const hub = dying().edit({ hold }).until(1_300).beat().until(2_500);
    expect(await afterVerdict(hub)).toEqual(['440 Held', '1300 ready']);
  });

  it('ends on time for a cluster that is still away', async () => {
    expect(await afterVerdict(dying().edit({ hold }).until(2_000))).toEqual(['440 Held', '1900 evicted']);
  });

  it('ends when it is released', async () => {
    expect(await dying().edit({ hold }).until(600).edit({ hold: undefined }).until(700).evictions()).toEqual([600]);
  });

  it('keeps an eviction waiting no longer than the cap, even if it is extended', async () => {
    const hub = dying({ maxHoldMs: 600_000 }).edit({ hold }).until(800);
    expect(
      await hub
        .edit({ hold: { untilMs: at(9_000) } })
        .until(2_000)
        .evictions(),
    ).toEqual([1_040]);
  });

  it('has a fresh cap for the next outage', async () => {
    const hub = dying({ maxHoldMs: 600_000 }).edit({ hold: { untilMs: at(9_000) } });
    expect(await hub.until(1_000).die().until(3_000).evictions()).toEqual([1_940]);
  });
});

describe('what else stops an eviction', () => {
  it('a delay of never, however long the silence', async () => {
    expect(await afterVerdict(dying({ evictionDelayMs: 'never' }).until(3_140).beat().until(3_150))).toEqual([
      '3140 ready',
    ]);
  });

  it('the pause, across a restart', async () => {
    const hub = dying().pauseFor(800).until(500).restart().until(900);
    expect(await afterVerdict(hub.until(1_000))).toEqual(['440 Paused', expect.stringMatching(/^90\d evicted$/)]);
  });

  it('deletion', async () => {
    expect(await dying().until(400).edit({ deleting: true }).until(1_000).evictions()).toEqual([]);
  });

  it.each(['observe', 'mark'])('mode %s, which announces it once, until the mode is enforce', async (mode) => {
    const hub = dying({ mode }).until(1_000).setMode('enforce').until(1_100);
    expect(await afterVerdict(hub)).toEqual(['440 Announced', expect.stringMatching(/^100\d evicted$/)]);
  });
});

describe('the rate limit', () => {
  const fiveDying = () => new Timeline({}, fleetOf(25)).beat().until(100).die(fleetOf(5));

  it('spaces evictions that are due together', async () => {
    expect(await fiveDying().until(600).evictions()).toEqual([440, 450, 460, 470, 480]);
  });

  it('drops the eviction of a cluster that recovers while it waits', async () => {
    const hub = fiveDying().until(445).beat({}, ['c1']).until(600);
    expect((await hub.story('c1')).at(-1)).toBe('445 ready');
    expect(await hub.evictions()).toEqual([440, 450, 460, 470]);
  });

  it('saves up no permits during a pause', async () => {
    const hub = fiveDying().pauseFor(800).until(900);
    expect(await hub.until(1_000).evictions()).toEqual([900, 910, 920, 930, 940]);
  });
});
