import type { AskServer } from '../../clients/witness.js';
import { replyTo } from '../../domain/eviction/witnesses.js';
import { limits } from '../../domain/protocol/limits.js';
import { keys } from '../../domain/protocol/names.js';
import type { Process } from '../process.js';
import type { Time } from '../time.js';

const urlOf = (cluster: string): string => `https://${cluster}.example`;

/** The annotations that give a cluster a witness. */
export const witnessAnnotations = (cluster: string): Record<string, string> => ({
  [keys.apiServerUrl]: urlOf(cluster),
  [keys.apiServerCa]: '-----BEGIN CERTIFICATE-----',
});

/** With no status it does not answer at all. */
interface ServerState {
  status?: number;
  sinceMs: number;
}

/** The members' own API servers, as the hub's witness meets them. This is the truth about each cluster. */
export class VirtualMembers {
  questions = 0;
  private readonly states = new Map<string, ServerState>();

  constructor(private readonly time: Time) {}

  answer(cluster: string, status: number | undefined): void {
    if (status !== this.stateOf(cluster).status) this.states.set(urlOf(cluster), { status, sinceMs: this.time.nowMs });
  }

  stateOf(cluster: string): ServerState {
    return this.states.get(urlOf(cluster)) ?? { sinceMs: 0 };
  }

  portFor(process: Process): AskServer {
    return ({ url }) => {
      this.questions += 1;
      const status = (): number => this.states.get(url)?.status ?? 0;
      return process
        .call({ reachable: () => status() > 0, timeoutMs: limits.questionMs }, () => ({
          says: replyTo(status()),
          detail: String(status()),
        }))
        .catch(() => ({ says: 'none', detail: 'none in time' }));
    };
  }
}
