import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { State } from '../../../domain/liveness/standing.js';
import type { Paged } from '../../api.js';
import { clusterPath, useAddress } from '../address.js';
import { figure } from '../words.js';
import { StateBadge } from './state.js';

interface TableProps<Row> {
  list: Paged<Row>;
  /** After the name and the state. On a narrow screen each cell carries its heading. */
  columns: Record<string, (row: Row) => ReactNode>;
}

/** One page of clusters. */
export function ClusterTable<Row extends { name: string; displayName?: string; state: State }>({
  list,
  columns,
}: TableProps<Row>): ReactNode {
  return (
    <>
      <table className="clusters">
        <thead>
          <tr>
            {['Cluster', 'State', ...Object.keys(columns)].map((heading) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {list.rows.map((row) => (
            <tr key={row.name}>
              <th scope="row">
                <Link href={clusterPath(row.name)}>{row.name}</Link>
                {row.displayName && <span className="muted"> {row.displayName}</span>}
              </th>
              <td>
                <StateBadge state={row.state} />
              </td>
              {Object.entries(columns).map(([heading, cellOf]) => (
                <td key={heading} data-label={heading}>
                  {cellOf(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {list.pages > 1 && <Pager {...list} />}
    </>
  );
}

function Pager({ rows, page, pages, first, total }: Paged<unknown>): ReactNode {
  const [, change] = useAddress();
  function turn(to: number, label: string): ReactNode {
    const exists = to >= 1 && to <= pages;
    return (
      <button aria-disabled={!exists} onClick={() => exists && change({ page: to > 1 ? String(to) : undefined })}>
        {label}
      </button>
    );
  }
  return (
    <nav className="pager" aria-label="Pages of the list">
      <span>
        {figure(first)}–{figure(first + rows.length - 1)} of {figure(total)}
      </span>
      {turn(page - 1, 'Previous')}
      {turn(page + 1, 'Next')}
    </nav>
  );
}
