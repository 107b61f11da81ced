import type { AskServer } from '../../clients/witness.js';
import { replyTo } from '../../domain/eviction/witnesses.js';
import { limits } from '../../domain/protocol/limits.js';
import { keys } from '../../domain/protocol/names.js';
import type { Process } from '../process.js';

const urlOf = (cluster: string): string => `https://${cluster}.example`;

/** The annotations that give a cluster a witness. */
export const witnessAnnotations = (cluster: string): Record<string, string> => ({
  [keys.apiServerUrl]: urlOf(cluster),
  [keys.apiServerCa]: '-----BEGIN CERTIFICATE-----',
});

/** The members' own API servers, as the hub's witness meets them. */
export class VirtualMembers {
  questions = 0;
  private readonly statuses = new Map<string, number | undefined>();

  /** With no status it does not answer at all. */
  answer(cluster: string, status: number | undefined): void {
    this.statuses.set(urlOf(cluster), status);
  }

  portFor(process: Process): AskServer {
    return ({ url }) => {
      this.questions += 1;
      const status = (): number => this.statuses.get(url) ?? 0;
      return process
        .call({ reachable: () => status() > 0, timeoutMs: limits.questionMs }, () => ({
          says: replyTo(status()),
          detail: String(status()),
        }))
        .catch(() => ({ says: 'none', detail: 'none in time' }));
    };
  }
}
