import { z } from 'zod';
import type { Kube } from '../../../clients/kubernetes/client.js';
import { isStatus, parseJson } from '../../../clients/kubernetes/errors.js';
import { type KubeObject, qualifiedName } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import type { Reading } from '../../../platforms/cluster.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import { readPause } from '../../../reports/status/pause.js';
import { counted } from '../../output/print.js';
import { describePause } from '../pause.js';
import { failed, type Finding, ok, warning } from './finding.js';

export const kubeconfigFix = "Check KUBECONFIG: the server's address, the way to it, and the credentials.";

const discovery = z.object({ resources: z.array(z.object({ name: z.string() })) });

/** The cluster objects, or why they cannot be had. */
export async function checkApi(
  kube: Kube,
  { platform }: Reading,
): Promise<{ findings: Finding[]; objects?: KubeObject[] }> {
  const { resource } = platform;
  const name = qualifiedName(resource);
  try {
    const { items } = await kube.list(resource, { limit: 5_000, timeoutMs: 15_000 });
    const findings = [ok(`${kube.server} serves ${name}, with ${counted(items.length, 'cluster')}`)];
    const { text } = await kube.request('GET', `/apis/${resource.group}/${resource.version}`);
    const served = discovery.safeParse(parseJson(text)).data?.resources;
    if (served && !served.some((each) => each.name === `${resource.plural}/status`))
      findings.push(failed(`${name} has no status subresource`, platform.installHint));
    return { findings, objects: items };
  } catch (error) {
    const fix = isStatus(error, 404)
      ? `${platform.installHint.replace(/\.$/, '')} (or name another platform with --platform).`
      : isStatus(error, 403)
        ? `Grant get, list and watch on ${name}.`
        : kubeconfigFix;
    return { findings: [failed(describeError(error), fix)] };
  }
}

export function checkObjects({ listed, skipped }: Fleet): Finding[] {
  const problems = listed.flatMap(({ cluster }) =>
    (cluster.problems ?? []).map((problem) => `${cluster.name}: ${problem}`),
  );
  const findings: Finding[] = [];
  if (skipped.length > 0) {
    const names = skipped.map(({ name, why }) => `${name}: ${why}`);
    findings.push(
      warning(
        'the hub skips objects of an unexpected shape',
        'Correct these fields. Until then nothing watches those clusters.',
        names,
      ),
    );
  }
  if (problems.length > 0)
    findings.push(warning('some clusters have settings that cannot be used', 'Correct or remove them.', problems));
  return findings.length > 0 ? findings : [ok('every cluster object can be read')];
}

export async function checkPause(kube: Kube): Promise<Finding[]> {
  const pause = await readPause(kube);
  return [
    pause
      ? warning(`evictions are paused ${describePause(pause)}`, 'Run rollcall resume when its cause is over.')
      : ok('evictions are not paused'),
  ];
}
