import { type ReactNode, useState } from 'react';
import type { ApprovalPlan, EvictionPlan } from '../../api.js';
import { ImpactOf } from '../cluster/impact.js';
import { Notice } from '../parts/layout.js';
import { StateIcon } from '../parts/state.js';
import { usePlan } from '../server.js';
import { counted, figure, sentence } from '../words.js';
import { ActionForm, type Ends } from './form.js';

/** These show what would be evicted, and ask for a word. They allow only the outages that they have shown. */

const mostListed = 500;

export function ApproveDialog({ incident, ...ends }: { incident: string } & Ends): ReactNode {
  const [selector, setSelector] = useState('');
  const { data: plan, error } = usePlan<ApprovalPlan>(
    `approve/${encodeURIComponent(incident)}?${new URLSearchParams({ selector }).toString()}`,
  );
  const members = plan?.members.toSorted((a, b) => Number(b.evictedOnApproval) - Number(a.evictedOnApproval)) ?? [];
  const evicted = members.filter(({ evictedOnApproval }) => evictedOnApproval).length;
  return (
    <ActionForm
      {...ends}
      title={`Approve incident ${incident}`}
      verb={plan ? `Approve ${counted(Object.keys(plan.shown).length, 'cluster')}` : 'Approve'}
      confirmWith="approve"
      request={plan && { action: 'approve', incident, shown: plan.shown }}
    >
      <label>
        <span>
          Only those with these labels <span className="muted">(optional)</span>
        </span>
        <input
          value={selector}
          placeholder="tier=edge"
          autoComplete="off"
          onChange={({ target }) => setSelector(target.value)}
        />
      </label>
      {error && <Notice tone="warn">{error.message}</Notice>}
      {!plan && !error && <p className="muted">Working out what would be evicted…</p>}
      {plan && (
        <>
          <Notice
            tone="warn"
            title={`As things stand, ${figure(evicted)} of ${figure(members.length)} will be evicted.`}
          >
            Each is checked again first. An eviction can delete workloads and their data.
          </Notice>
          <ul className="scrolled" tabIndex={0} aria-label="What approval does to each cluster">
            {members.slice(0, mostListed).map(({ name, state, onApproval }) => (
              <li key={name}>
                <StateIcon state={state} /> <b>{name}</b> <span className="muted">on approval:</span> {onApproval}
              </li>
            ))}
            {members.length > mostListed && <li>And {figure(members.length - mostListed)} more</li>}
          </ul>
        </>
      )}
    </ActionForm>
  );
}

export function EvictDialog({ cluster, ...ends }: { cluster: string } & Ends): ReactNode {
  const { data: plan, error } = usePlan<EvictionPlan>(`evict/${encodeURIComponent(cluster)}`);
  return (
    <ActionForm
      {...ends}
      title={`Evict ${cluster}`}
      verb="Evict"
      confirmWith={cluster}
      request={plan && { action: 'evict', cluster, shown: plan.shown }}
    >
      <p>
        This evicts it at once, which can delete workloads and their data. Only the pause, a deaf hub and a healthy beat
        stop that.
      </p>
      {error && <Notice tone="bad">{error.message}</Notice>}
      {plan?.remarks.map((remark) => (
        <Notice key={remark} tone="warn">
          {sentence(remark)}
        </Notice>
      ))}
      <div>
        <ImpactOf cluster={cluster} />
      </div>
    </ActionForm>
  );
}
