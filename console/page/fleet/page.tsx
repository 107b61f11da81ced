import type { ReactNode } from 'react';
import type { Answer, FleetView, Overview } from '../../api.js';
import { useAddress } from '../address.js';
import { Frame } from '../parts/frame.js';
import { Notice, Panel } from '../parts/layout.js';
import { usePolled } from '../server.js';
import { counted, figure } from '../words.js';
import { Filters, StateFilter } from './filters.js';
import { FleetList } from './list.js';
import { FleetMap } from './map.js';
import { Vitals } from './vitals.js';

function headline({ total, ready, waiting }: Overview['counts']): string {
  if (total === 0) return 'No clusters yet';
  if (ready === total) return total === 1 ? 'The one cluster is ready' : `All ${figure(total)} clusters are ready`;
  const down = total - ready - waiting;
  const [count, what] = down > 0 ? [down, 'down'] : [ready, 'ready'];
  return `${figure(count)} of ${counted(total, 'cluster')} ${count === 1 ? 'is' : 'are'} ${what}`;
}

export function FleetPage(): ReactNode {
  const [params] = useAddress();
  const query = usePolled<Answer<FleetView>>(`fleet?${params.toString()}`);
  return (
    <Frame title="Fleet" query={query}>
      {({ groups, list, skipped }, overview) => (
        <>
          <div className="heading">
            <h1>{headline(overview.counts)}</h1>
          </div>
          <Vitals overview={overview} />
          {skipped.slice(0, 3).map(({ name, why }) => (
            <Notice key={name} tone="warn" title={`${name} is skipped, by the hub too.`}>
              {why}
            </Notice>
          ))}
          {overview.counts.total === 0 ? (
            <p className="empty">A cluster shows here as soon as its object is on the hub.</p>
          ) : (
            <>
              <Panel title="Map" aside={<StateFilter counts={overview.counts} />}>
                <FleetMap groups={groups} size={overview.counts.total} />
              </Panel>
              <Panel title="Clusters, worst first" aside={<Filters groups={groups} />}>
                <FleetList list={list} />
              </Panel>
            </>
          )}
        </>
      )}
    </Frame>
  );
}
