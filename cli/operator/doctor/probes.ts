import { reasons } from '../../../domain/liveness/beat.js';
import { probeProof } from '../../../domain/probes/hearing.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import type { Snapshot } from '../../../reports/status/snapshot.js';
import { counted } from '../../output/print.js';
import { failed, type Finding, orOk, warning } from './finding.js';

/** Whether the hub can judge the clusters that have no agent. */
export function checkProbes({ listed }: Fleet, snapshot: Snapshot | undefined): Finding[] {
  const probed = listed.filter(({ cluster }) => cluster.agentless && cluster.accepted);
  if (probed.length === 0 || !snapshot?.pulse) return [];
  const deaf = probed.filter((each) => !probeProof(each, each.cluster.policy, snapshot.nowMs));
  const doubted = probed.filter(({ beat }) => beat?.reason === reasons.cannotCheck);
  const findings: Finding[] = [];
  if (deaf.length > 0) {
    findings.push(
      failed(
        `no replica can probe ${counted(deaf.length, 'cluster')}, so silence there does not count`,
        "Check the hub's network policy, routes and DNS. A new cluster is listed until its first probe.",
        deaf.map(({ cluster, miss }) => `${cluster.name}: ${miss?.deaf ? miss.detail : 'not probed lately'}`),
      ),
    );
  }
  if (doubted.length > 0) {
    findings.push(
      warning(
        `the probes of ${counted(doubted.length, 'cluster')} prove nothing`,
        'Correct the URL, the CA or the credentials. Until then such a cluster is not Ready, and is not evicted.',
        doubted.map(({ cluster, beat }) => `${cluster.name}: ${beat?.message}`),
      ),
    );
  }
  return orOk(findings, `the hub probes ${counted(probed.length, 'cluster')}`);
}
