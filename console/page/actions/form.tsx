import { useMutation, useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useEffect, useId, useRef } from 'react';
import { limits } from '../../../domain/protocol/limits.js';
import type { Done } from '../../api.js';
import { Notice } from '../parts/layout.js';
import { post } from '../server.js';

export interface Ends {
  onDone: (done: Done) => void;
  onClose: () => void;
}

interface FormProps extends Ends {
  title: string;
  verb: string;
  /** Sent with the form's named fields. Without it, there is nothing to submit. */
  request: object | undefined;
  /** For what evicts: the word that the operator must type. */
  confirmWith?: string;
  children: ReactNode;
}

/** A modal dialog that asks for a reason, and sends one action. */
export function ActionForm({ title, verb, request, confirmWith, children, onDone, onClose }: FormProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const client = useQueryClient();
  useEffect(() => dialog.current?.showModal(), []);
  const { mutate, error, isPending } = useMutation({
    mutationFn: (fields: FormData) => post<Done>('actions', { ...request, ...Object.fromEntries(fields) }),
    onSuccess(done) {
      onDone(done);
      dialog.current?.close();
      void client.invalidateQueries();
    },
  });
  return (
    <dialog ref={dialog} aria-labelledby={id} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (request && !isPending) mutate(new FormData(event.currentTarget));
        }}
      >
        <h2 id={id}>{title}</h2>
        {children}
        <label>
          Reason
          <input
            name="reason"
            required
            pattern=".*\S.*"
            maxLength={limits.operatorReasonBytes}
            autoComplete="off"
            placeholder="For whoever looks next"
          />
        </label>
        {confirmWith !== undefined && (
          <label>
            <span>
              To confirm, type <code>{confirmWith}</code>
            </span>
            <input
              name="confirm"
              required
              pattern={confirmWith.replaceAll('.', '\\.')}
              title={confirmWith}
              autoComplete="off"
            />
          </label>
        )}
        {error && <Notice tone="bad">{error.message}</Notice>}
        <footer>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button
            className={confirmWith === undefined ? 'primary' : 'primary danger'}
            aria-disabled={!request || isPending}
          >
            {isPending ? 'Working…' : verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
