import type { ReactNode } from 'react';
import type { Impact } from '../../../reports/impact.js';
import { usePolled } from '../server.js';
import { counted, figure, sentence } from '../words.js';

/** It lists every workload on the hub. */
const everyMs = 60_000;
const mostListed = 200;

/** What an eviction would touch. */
export function ImpactOf({ cluster }: { cluster: string }): ReactNode {
  const { data, error } = usePolled<Impact>(`clusters/${encodeURIComponent(cluster)}/impact`, everyMs);
  if (error) return <p>What it would touch is not known. {sentence(error.message)}</p>;
  if (!data) return <p className="muted">Looking for what it would touch…</p>;
  const { summary, affected } = data;
  return (
    <>
      <p>{summary}</p>
      {affected.length > 0 && (
        <details>
          <summary>{counted(affected.length, 'object')}, the gravest first</summary>
          <ul className="scrolled" tabIndex={0}>
            {affected.slice(0, mostListed).map(({ kind, name, detail, policy }) => (
              <li key={`${kind} ${name}`}>
                <b>
                  {kind} {name}
                </b>{' '}
                {detail} {policy && <span className="muted">(placed by {policy})</span>}
              </li>
            ))}
            {affected.length > mostListed && (
              <li>
                And {figure(affected.length - mostListed)} more: see <code>rollcall impact {cluster}</code>
              </li>
            )}
          </ul>
        </details>
      )}
    </>
  );
}
