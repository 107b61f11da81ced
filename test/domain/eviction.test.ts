import { describe, expect, it } from 'vitest';
import { at } from './fixtures.js';
import { fleetOf, Timeline } from './timeline.js';

/** Unknown at 140 s, and due at 440 s. */
const dying = (policy = {}) => new Timeline(policy).beat().until(100).die();
const afterVerdict = (hub: Timeline) => hub.story().slice(2);

describe('a hold', () => {
  const hold = { untilMs: at(1_900) };

  it('lets a cluster be away for 20 of its 30 minutes', () => {
    const hub = dying().edit({ hold }).until(1_300).beat().until(2_500);
    expect(afterVerdict(hub)).toEqual(['440 Held', '1300 ready']);
  });

  it('ends on time for a cluster that is still away', () => {
    expect(afterVerdict(dying().edit({ hold }).until(2_000))).toEqual(['440 Held', '1900 evicted']);
  });

  it('ends when it is released', () => {
    expect(dying().edit({ hold }).until(600).edit({ hold: undefined }).until(700).evictions()).toEqual([600]);
  });

  it('keeps an eviction waiting no longer than the cap, even if it is extended', () => {
    const hub = dying({ maxHoldMs: 600_000 }).edit({ hold }).until(800);
    expect(
      hub
        .edit({ hold: { untilMs: at(9_000) } })
        .until(2_000)
        .evictions(),
    ).toEqual([1_040]);
  });

  it('has a fresh cap for the next outage', () => {
    const hub = dying({ maxHoldMs: 600_000 }).edit({ hold: { untilMs: at(9_000) } });
    expect(hub.until(1_000).die().until(3_000).evictions()).toEqual([1_940]);
  });
});

describe('what else stops an eviction', () => {
  it('a delay of never, however long the silence', () => {
    expect(afterVerdict(dying({ evictionDelayMs: 'never' }).until(3_140).beat().until(3_150))).toEqual(['3140 ready']);
  });

  it('the pause, across a restart', () => {
    const hub = Object.assign(dying(), { paused: true }).until(500).restart().until(900);
    expect(afterVerdict(Object.assign(hub, { paused: false }).until(1_000))).toEqual([
      '440 Paused',
      expect.stringMatching(/^90\d evicted$/),
    ]);
  });

  it('deletion', () => {
    expect(dying().until(400).edit({ deleting: true }).until(1_000).evictions()).toEqual([]);
  });

  it.each(['observe', 'mark'])('mode %s, which announces it once, until the mode is enforce', (mode) => {
    const hub = dying({ mode }).until(1_000).set({ mode: 'enforce' }).until(1_100);
    expect(afterVerdict(hub)).toEqual(['440 Announced', '1000 evicted']);
  });
});

describe('the rate limit', () => {
  const fiveDying = () => new Timeline({}, fleetOf(12)).beat().until(100).die(fleetOf(5));

  it('spaces evictions that are due together', () => {
    expect(fiveDying().until(600).evictions()).toEqual([440, 450, 460, 470, 480]);
  });

  it('drops the eviction of a cluster that recovers while it waits', () => {
    const hub = fiveDying().until(445).beat({}, ['c1']).until(600);
    expect(hub.story('c1').at(-1)).toBe('445 ready');
    expect(hub.evictions()).toEqual([440, 450, 460, 470]);
  });

  it('saves up no permits during a pause', () => {
    const hub = Object.assign(fiveDying(), { paused: true }).until(900);
    expect(Object.assign(hub, { paused: false }).until(1_000).evictions()).toEqual([900, 910, 920, 930, 940]);
  });
});
