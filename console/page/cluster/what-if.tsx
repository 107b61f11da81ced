import { type ReactNode, useId, useState } from 'react';
import type { Count } from '../../../domain/history/outages.js';
import { formatAge } from '../../../domain/text/age.js';
import { parseDuration } from '../../../domain/text/duration.js';
import type { WhatIfView } from '../../api.js';
import { useAddress } from '../address.js';
import { Facts } from '../parts/layout.js';

const controls = {
  gracePeriod: { label: 'Grace period', steps: '3s 5s 10s 15s 20s 30s 40s 1m 1m30s 2m 3m 5m 10m 15m 30m 1h' },
  evictionDelay: { label: 'Eviction delay', steps: '0s 5s 10s 30s 1m 2m 5m 10m 15m 30m 1h 2h 6h 24h never' },
};
type Name = keyof typeof controls;
const names = Object.keys(controls) as Name[];

/** The settings in the address, which the cluster does not really have. */
export function useOtherSettings(): URLSearchParams {
  const [params] = useAddress();
  return new URLSearchParams([...params].filter(([name]) => Object.hasOwn(controls, name)));
}

const msOf = (text: string): number | undefined => (text.trim() === 'never' ? Infinity : parseDuration(text.trim()));

function Control({ name, actual }: { name: Name; actual: string }): ReactNode {
  const [params, change] = useAddress();
  const id = useId();
  /** What is being typed, which reaches the address only once it is a duration. */
  const [typed, setTyped] = useState<string>();
  const value = params.get(name) ?? actual;
  const { label } = controls[name];
  const steps = [...controls[name].steps.split(' ').filter((step) => msOf(step) !== msOf(actual)), actual].sort(
    (a, b) => (msOf(a) ?? 0) - (msOf(b) ?? 0),
  );
  const choose = (text: string): void => change({ [name]: text === actual ? undefined : text });
  const unreadable = typed !== undefined && msOf(typed) === undefined;
  return (
    <div className="control">
      <label htmlFor={id}>
        {label}{' '}
        <span className="muted">{unreadable ? 'needs a unit, as in 90s' : value !== actual && `really ${actual}`}</span>
      </label>
      <input
        type="range"
        aria-label={`${label}, in steps`}
        aria-valuetext={value}
        max={steps.length - 1}
        value={steps.findLastIndex((step) => (msOf(step) ?? 0) <= (msOf(value) ?? 0))}
        onChange={({ target }) => choose(steps[target.valueAsNumber] ?? actual)}
      />
      <input
        id={id}
        value={typed ?? value}
        aria-invalid={unreadable}
        onBlur={() => setTyped(undefined)}
        onChange={({ target }) => {
          setTyped(target.value);
          if (msOf(target.value) !== undefined) choose(target.value.trim());
        }}
      />
    </div>
  );
}

export function WhatIfControls({
  settings,
  children,
}: {
  settings: Record<string, string>;
  children: ReactNode;
}): ReactNode {
  const [, change] = useAddress();
  const changed = useOtherSettings().size > 0;
  return (
    <div className="what-if" role="group" aria-label="What if">
      <p>
        <b>What if?</b>{' '}
        <span className="muted">Runs the recorded evidence through the rules again. It changes no setting.</span>
        {changed && (
          <button className="quiet" onClick={() => change({ gracePeriod: undefined, evictionDelay: undefined })}>
            Reset
          </button>
        )}
      </p>
      <div className="controls">
        {names.map((name) => (
          <Control key={name} name={name} actual={settings[name] ?? ''} />
        ))}
      </div>
      {children}
    </div>
  );
}

function tally({ happened, avoided, added }: Count, laterMs: number[]): string {
  const medianMs = laterMs.toSorted((a, b) => a - b)[laterMs.length >> 1] ?? 0;
  const shift =
    Math.abs(medianMs) >= 1_000 &&
    `${formatAge(Math.round(Math.abs(medianMs) / 1000) * 1000)} ${medianMs > 0 ? 'later' : 'sooner'}`;
  const parts = [
    happened > 0 ? `${avoided} of ${happened} avoided` : 'none happened',
    added > 0 && `${added} added`,
    shift && `${avoided > 0 ? 'the rest ' : ''}${laterMs.length > 1 ? 'typically ' : ''}${shift}`,
  ];
  return parts.filter(Boolean).join(', ');
}

export function Outcome({ whatIf: { difference, doubts } }: { whatIf: WhatIfView }): ReactNode {
  return (
    <div className="outcome" role="status">
      <Facts
        facts={{
          'Verdicts of not Ready': tally(difference.verdicts, difference.noticedLaterMs),
          Evictions: tally(difference.evictions, difference.evictedLaterMs),
        }}
      />
      {doubts.map((doubt) => (
        <p key={doubt} className="muted">
          {doubt}
        </p>
      ))}
    </div>
  );
}
