import type { KubeObject } from '../../../clients/kubernetes/objects.js';
import { type ApiServer, Line } from '../../../clients/witness.js';
import { trialWorked } from '../../../domain/eviction/trials.js';
import { doubt, type Outcome, type ProbeReport, reportOf } from '../../../domain/probes/beats.js';
import { probeTimeoutMs } from '../../../domain/probes/hearing.js';
import { limits } from '../../../domain/protocol/limits.js';
import type { Member } from '../../../domain/relay/member.js';
import { isSameData } from '../../../domain/text/same-data.js';
import { type Witness, withCredentials, witnessOf } from '../../../platforms/witness.js';
import type { Hub } from '../parts.js';

/** A Secret that the object only names is not watched. It is read again this often, and sooner after a failure. */
const credentialsLastMs = 5 * 60_000;

/** One cluster's address, credentials and connection. They stay in this replica's memory. */
export class Target {
  /** Its last probe from this replica had no answer. */
  failing = false;
  private witness: Witness = {};
  private known?: { server: ApiServer | { lacking: string }; readAtMs: number };
  private line?: Line;
  private wasWell = false;

  constructor(
    private readonly hub: Hub,
    readonly member: Member,
  ) {}

  see(object: KubeObject): void {
    const witness = witnessOf(this.hub.reading.platform, object);
    if (!isSameData(witness, this.witness)) this.close();
    this.witness = witness;
  }

  /** A beat, or the failure of a probe that nothing answered. The hub's own trouble throws. */
  async probe(): Promise<ProbeReport | (Outcome & { url: string })> {
    const { kube, clock } = this.hub;
    const timeoutMs = probeTimeoutMs(this.member.cluster.policy);
    if (this.member.cluster.agentless === 'hub') {
      const { status } = await kube.request('GET', '/livez', { timeoutMs });
      if (status !== 200) throw new Error(`the hub's own API server answered ${status}`);
      return { healthy: true };
    }

    const { server } = await this.credentials();
    if ('lacking' in server) return doubt(`The hub cannot probe it: ${server.lacking}.`);
    const askedAtMs = clock.monotonicMs();
    const outcome = await (this.line ??= new Line(server)).ask(timeoutMs);
    const report = reportOf(outcome, server.url, Boolean(server.token ?? server.basic ?? server.cert));
    this.failing = !report;
    this.wasWell = report?.healthy ?? false;
    // A process that was frozen has not been listening, and its time-out proves nothing.
    if (!report && clock.monotonicMs() - askedAtMs > timeoutMs + limits.evidenceAgeMs)
      throw new Error('the hub was too slow to tell whether the API server answered');
    return report ?? { ...outcome, url: server.url };
  }

  /** An open connection outlives a new firewall rule and needs no look-up, so only a new one shows the way to be clear. */
  async answersAfresh(): Promise<boolean> {
    const { server } = await this.credentials();
    if ('lacking' in server) return false;
    const line = new Line(server);
    const { says } = await line.ask(probeTimeoutMs(this.member.cluster.policy)).finally(() => line.close());
    this.failing = !trialWorked({ says });
    return !this.failing;
  }

  close(): void {
    this.line?.close();
    this.known = this.line = undefined;
  }

  private async credentials(): Promise<NonNullable<Target['known']>> {
    const { kube, clock, settings } = this.hub;
    const { known, witness } = this;
    const readAtMs = clock.monotonicMs();
    const { policy } = this.member.cluster;
    if (known && readAtMs - known.readAtMs < (this.wasWell ? credentialsLastMs : policy.gracePeriodMs)) return known;

    const { address, problem = 'its object gives no address for the API server' } = witness;
    const namespaces = settings.witnessSecretNamespaces ?? [];
    const server = !address
      ? { lacking: problem }
      : await withCredentials(kube, address, namespaces, clock.timeout(probeTimeoutMs(policy))).catch(
          (error: unknown) => {
            // Probes go on through an outage of the hub's own API server.
            if (!known) throw error;
            return known.server;
          },
        );
    if (!isSameData(witness, this.witness)) return this.credentials();
    if (!isSameData(server, this.known?.server)) this.close();
    return (this.known = { server, readAtMs });
  }
}
