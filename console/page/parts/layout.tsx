import { type ReactNode, useId } from 'react';

export type Tone = 'good' | 'warn' | 'bad' | 'plain';

const marks: Record<Tone, string> = {
  good: 'M4.8 8.3l2.2 2.2 4.2-4.6',
  warn: 'M8 4.6v4M8 11.3v.1',
  bad: 'M5.5 5.5l5 5m0-5l-5 5',
  plain: 'M8 4.7v.1M8 7.4v4',
};

export function ToneIcon({ tone }: { tone: Tone }): ReactNode {
  return (
    <svg className={`tone-icon ${tone}`} viewBox="0 0 16 16" aria-hidden>
      <circle cx="8" cy="8" r="8" />
      <path d={marks[tone]} />
    </svg>
  );
}

export function Notice({ tone, title, children }: { tone: Tone; title?: string; children?: ReactNode }): ReactNode {
  return (
    <div className={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <ToneIcon tone={tone} />
      <div>
        {title && <strong>{title} </strong>}
        {children}
      </div>
    </div>
  );
}

export function Panel({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const id = useId();
  return (
    <section className="panel" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Terms and their values. One with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([term, value]) =>
          value && (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Outward({ href, children }: { href: string | undefined; children: string }): ReactNode {
  return (
    href && (
      <a className="button" href={href} target="_blank" rel="noreferrer">
        {children} <span aria-hidden>↗</span>
      </a>
    )
  );
}
