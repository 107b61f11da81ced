import { z } from 'zod';
import type { Kube } from '../../../clients/kubernetes/client.js';
import { apiServiceOf, isStatus, parseJson } from '../../../clients/kubernetes/errors.js';
import { type KubeObject, qualifiedName } from '../../../clients/kubernetes/objects.js';
import { describeError } from '../../../clients/waiting.js';
import type { Reading } from '../../../platforms/cluster.js';
import type { Fleet } from '../../../reports/status/fleet.js';
import { readPause } from '../../../reports/status/pause.js';
import { counted } from '../../output/print.js';
import { describePause } from '../pause.js';
import { failed, type Finding, ok, orOk, warning, warnOf } from './finding.js';

export const kubeconfigFix = "Check KUBECONFIG: the server's address, the way to it, and the credentials.";

const slowMs = 2_000;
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
    if (resource.statusless) return { findings, objects: items };
    const { text, tookMs } = await quickestAnswer(kube, `/apis/${resource.group}/${resource.version}`);
    if (tookMs >= slowMs) {
      const fix =
        'Verdicts and evictions are late by several such answers, and fail at 5s. Check its load, and its etcd.';
      findings.push(warning(`the API server takes ${(tookMs / 1000).toFixed(1)}s to answer`, fix));
    }
    const served = discovery.safeParse(parseJson(text)).data?.resources;
    if (served && !served.some((each) => each.name === `${resource.plural}/status`))
      findings.push(failed(`${name} has no status subresource`, platform.installHint));
    return { findings, objects: items };
  } catch (error) {
    return { findings: [failed(describeError(error), fixFor(error, platform))] };
  }
}

/** One slow answer may be this machine's doing, so it is asked again. */
async function quickestAnswer(kube: Kube, path: string, tries = 2): Promise<{ text: string; tookMs: number }> {
  const askedAtMs = performance.now();
  const { text } = await kube.request('GET', path, { timeoutMs: 15_000 });
  const tookMs = performance.now() - askedAtMs;
  return tookMs >= slowMs && tries > 1 ? quickestAnswer(kube, path, tries - 1) : { text, tookMs };
}

function fixFor(error: unknown, { resource, installHint }: Reading['platform']): string {
  const apiService = `kubectl describe apiservice ${apiServiceOf(resource)}`;
  const elsewhere = `${installHint.replace(/\.$/, '')} (or name another platform with --platform).`;
  if (isStatus(error, 403)) return `Grant get, list and watch on ${qualifiedName(resource)}.`;
  if (isStatus(error, 404))
    return resource.aggregated
      ? `If this is the right server, restore the APIService. If not: ${elsewhere}`
      : elsewhere;
  if (isStatus(error, 503) && error.reason === 'ApiUnavailable')
    return `Bring the platform's aggregated API server back. For the cause, run ${apiService}.`;
  return kubeconfigFix;
}

export function checkObjects({ listed, skipped }: Fleet): Finding[] {
  const problems = listed.flatMap(({ cluster }) =>
    (cluster.problems ?? []).map((problem) => `${cluster.name}: ${problem}`),
  );
  const findings = [
    ...warnOf(
      'the hub skips objects of an unexpected shape',
      'Correct these fields. Until then nothing watches those clusters.',
      skipped.map(({ name, why }) => `${name}: ${why}`),
    ),
    ...warnOf('some clusters have settings that cannot be used', 'Correct or remove them.', problems),
  ];
  return orOk(findings, 'every cluster object can be read');
}

export async function checkPause(kube: Kube): Promise<Finding[]> {
  const pause = await readPause(kube);
  return [
    pause
      ? warning(`evictions are paused ${describePause(pause)}`, 'Run rollcall resume when its cause is over.')
      : ok('evictions are not paused'),
  ];
}
