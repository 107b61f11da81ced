import { createContext, type ReactNode, use, useState } from 'react';
import type { Done } from '../../api.js';
import { Notice } from '../parts/layout.js';
import { ActionDialog, type Intent } from './dialogs.js';

export const ReadOnlyContext = createContext(true);
const BeginContext = createContext<(intent: Intent) => void>(() => undefined);

/** The dialog lives above the pages, so that it stays as it was opened while the fleet changes under it. */
export function ActionsProvider({ children }: { children: ReactNode }): ReactNode {
  const [intent, setIntent] = useState<Intent>();
  const [done, setDone] = useState<Done>();
  return (
    <BeginContext value={setIntent}>
      {children}
      {intent && <ActionDialog intent={intent} onDone={setDone} onClose={() => setIntent(undefined)} />}
      <aside className="toast" aria-label="The last action" aria-live="polite">
        {done && (
          <Notice tone={done.warnings.length > 0 ? 'warn' : 'good'}>
            {[...done.lines, ...done.warnings].map((line) => (
              <p key={line}>{line}</p>
            ))}
            <button className="quiet" onClick={() => setDone(undefined)}>
              Dismiss
            </button>
          </Notice>
        )}
      </aside>
    </BeginContext>
  );
}

export function ActionButton({
  intent,
  danger,
  children,
}: {
  intent: Intent;
  danger?: boolean;
  children: string;
}): ReactNode {
  const begin = use(BeginContext);
  if (use(ReadOnlyContext)) return null;
  return (
    <button className={danger ? 'danger' : undefined} aria-haspopup="dialog" onClick={() => begin(intent)}>
      {children}
    </button>
  );
}
