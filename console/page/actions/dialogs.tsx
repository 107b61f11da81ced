import type { ReactNode } from 'react';
import { ApproveDialog, EvictDialog } from './evicting.js';
import { ActionForm, type Ends } from './form.js';

export type Intent =
  | { action: 'pause' | 'resume' }
  | { action: 'hold' | 'release' | 'evict'; cluster: string }
  | { action: 'approve'; incident: string };

export function ActionDialog({ intent, ...ends }: { intent: Intent } & Ends): ReactNode {
  const form = { ...ends, request: intent };
  switch (intent.action) {
    case 'pause':
      return (
        <ActionForm {...form} title="Pause all evictions" verb="Pause">
          <p>No cluster is evicted until someone resumes. Verdicts and countdowns go on.</p>
        </ActionForm>
      );
    case 'resume':
      return (
        <ActionForm {...form} title="Resume evictions" verb="Resume">
          <p>Each eviction that is due is checked again, and goes ahead at the rate limit.</p>
        </ActionForm>
      );
    case 'hold':
      return (
        <ActionForm {...form} title={`Hold ${intent.cluster}`} verb="Hold">
          <p>It is not evicted while the hold lasts. Verdicts and its countdown go on.</p>
          <label>
            For how long
            <input name="for" required defaultValue="2h" list="lengths" autoComplete="off" />
            <datalist id="lengths">
              {['30m', '2h', '8h', '24h', '72h'].map((length) => (
                <option key={length} value={length} />
              ))}
            </datalist>
          </label>
        </ActionForm>
      );
    case 'approve':
      return <ApproveDialog {...ends} incident={intent.incident} />;
    case 'evict':
      return <EvictDialog {...ends} cluster={intent.cluster} />;
    case 'release':
      return (
        <ActionForm {...form} title={`Release ${intent.cluster}`} verb="Release">
          <p>The hold ends now.</p>
        </ActionForm>
      );
  }
}
