import { fork } from 'node:child_process';
import { once } from 'node:events';
import { describeError } from '../clients/waiting.js';
import { cleanEnvironment } from '../sandbox/process.js';

type Methods<T> = { [K in keyof T]: (...args: never[]) => unknown };
type Reply = { id: number; value?: unknown; error?: string };

export class ChildFailed extends Error {
  override name = 'ChildFailed';
}

/** A module in a process of its own, so that its CPU is counted apart and it cannot delay the benchmark's clock. */
export interface Child<T extends Methods<T>> {
  pid: number;
  call<K extends keyof T & string>(method: K, ...args: Parameters<T[K]>): Promise<Awaited<ReturnType<T[K]>>>;
  stop(): Promise<void>;
}

const answerWithinMs = 180_000;

export function startChild<T extends Methods<T>>(module: URL, execArgv: string[] = []): Child<T> {
  const child = fork(module, { execArgv, env: cleanEnvironment(process.env) });
  const exited = once(child, 'exit').catch(() => undefined);
  const waiting = new Map<number, (reply: Omit<Reply, 'id'>) => void>();
  let lastId = 0;
  child.on('message', (reply: Reply) => waiting.get(reply.id)?.(reply));
  void exited.then(() => waiting.forEach((answer) => answer({ error: 'its process ended' })));

  return {
    pid: child.pid ?? 0,
    call: (method, ...args) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        const answer = ({ value, error }: Omit<Reply, 'id'>): void => {
          clearTimeout(timer);
          waiting.delete(id);
          if (error === undefined) resolve(value as never);
          else reject(new ChildFailed(`${method} failed in ${module.pathname}: ${error}`));
        };
        const timer = setTimeout(() => answer({ error: 'no answer' }), answerWithinMs);
        waiting.set(id, answer);
        child.send({ id, method, args }, (error) => error && answer({ error: error.message }));
      }),
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

/** The child's side. It ends with its parent. */
export function serve<T extends Methods<T>>(methods: T): void {
  process.on('disconnect', () => process.exit(0));
  process.on('message', ({ id, method, args }: { id: number; method: keyof T; args: never[] }) => {
    void Promise.resolve()
      .then(() => methods[method](...args))
      .then(
        (value) => process.send?.({ id, value }),
        (error: unknown) => process.send?.({ id, error: describeError(error) }),
      );
  });
}
