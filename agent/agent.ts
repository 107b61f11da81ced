import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { NatsConnection } from 'nats';
import { serveEndpoints } from '../clients/endpoints.js';
import { Gauges } from '../clients/gauges.js';
import { connectKubernetes, type Kube } from '../clients/kubernetes/client.js';
import type { Logger } from '../clients/log.js';
import { connectNats, natsServers, type NatsSettings } from '../clients/nats.js';
import { describeError, repeat, waitFor } from '../clients/waiting.js';
import { reasons, type Report } from '../domain/liveness/beat.js';
import { inboxPrefix } from '../domain/protocol/names.js';
import { agentPingIntervalMs, Beater } from './beater.js';
import { type Health, checkHealth, readClusterId } from './health.js';

export interface AgentSettings extends NatsSettings {
  cluster: string;
  clusterId?: string;
  kubeconfig?: string;
  context?: string;
  listen: { host: string; port: number };
  /** Until the hub has assigned one. */
  heartbeatIntervalMs: number;
  version: string;
}

/** What the parts of one agent share. */
export interface Agent {
  cluster: string;
  /** Tells this process from the cluster's other agents. */
  replica: string;
  kube: Kube;
  nats: NatsConnection;
  log: Logger;
}

/** A job that only some agents do. */
export interface AgentPart {
  /** Until `signal` aborts. */
  run(signal: AbortSignal): Promise<unknown>;
}

const troubleOf = (health: Health | undefined): string =>
  health?.healthy === false && health.reason === reasons.cannotCheck
    ? 'the agent cannot check the API server'
    : 'the API server is not healthy';

/** Runs in a member cluster until `signal` aborts. */
export async function runAgent(
  settings: AgentSettings,
  makeParts: (agent: Agent) => AgentPart[],
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  const { cluster, kubeconfig, context, version } = settings;
  const kube = await connectKubernetes({
    kubeconfig,
    context,
    userAgent: 'rollcall-agent',
    warn: (why) => log.warn(why),
  });
  const host = hostname().replace(/[^\w-]/g, '_');
  const replica = `${host.slice(0, 63)}-${randomBytes(4).toString('hex')}`;
  let beater: Beater | undefined = undefined;
  let health: Health | undefined;
  let { clusterId } = settings;
  let toldOfNoId = false;

  const problems = (): string[] => [
    ...(health?.healthy ? [] : [`${troubleOf(health)}: ${health?.message ?? 'not checked yet'}`]),
    ...(!beater ? ['not connected to NATS'] : beater.beating && beater.problem ? [beater.problem] : []),
  ];
  const gauges = new Gauges();
  gauges.single(
    'agent_healthy',
    "1 while the cluster's API server passes its health check.",
    () => health?.healthy === true,
  );
  gauges.single(
    'agent_delivering',
    '1 while beats are being stored.',
    () => beater?.beating === true && !beater.problem,
  );
  gauges.credentialExpiry(settings);
  const metrics = (): Promise<string> => gauges.registry.metrics();
  const stopServing = await serveEndpoints(settings.listen, { problems, metrics }, log);

  const intervalMs = (): number => beater?.intervalMs ?? settings.heartbeatIntervalMs;
  async function check(): Promise<void> {
    const timeoutMs = Math.min(5_000, Math.max(2_000, intervalMs()));
    const found = await checkHealth(kube, timeoutMs);
    if (clusterId === undefined && found.healthy) {
      clusterId = await readClusterId(kube, timeoutMs).catch((error: unknown) => {
        if (!toldOfNoId)
          log.warn({ why: describeError(error) }, 'beating without a cluster id, so a clash of names would go unseen');
        toldOfNoId = true;
        return undefined;
      });
      if (clusterId !== undefined) beater?.askNow();
    }
    const changed = found.healthy !== health?.healthy || troubleOf(found) !== troubleOf(health);
    health = found;
    if (!changed) return;
    if (found.healthy) log.info('the API server is healthy');
    else log.warn({ reason: found.reason, why: found.message }, troubleOf(found));
    beater?.beatNow();
  }

  const options = {
    name: `rollcall-agent ${cluster}`,
    inboxPrefix: inboxPrefix(cluster),
    pingInterval: agentPingIntervalMs,
  };
  const connecting = waitFor(
    `NATS at ${natsServers(settings).join(', ')}`,
    () => connectNats(settings, log, options),
    log,
    signal,
  );
  const [nats] = await Promise.all([connecting, check()]);
  const parts = makeParts({ cluster, replica, kube, nats, log });
  const report = (): Partial<Report> => ({ ...health, clusterId, agentVersion: version, replica });
  beater = new Beater(nats, { cluster, intervalMs: settings.heartbeatIntervalMs, report }, log, signal);

  // The check keeps its own time, so that one which hangs makes an unhealthy beat and not a missing one.
  let checkedAtMs = performance.now();
  async function checkIfDue(): Promise<void> {
    if (performance.now() - checkedAtMs < intervalMs()) return;
    checkedAtMs = performance.now();
    await check();
  }
  signal.addEventListener('abort', () => void nats.close().then(() => kube.close()));
  await Promise.all([
    beater.run(),
    repeat('check the API server', () => Math.min(intervalMs() / 2, 1_000), checkIfDue, log, signal),
    ...parts.map((part) => part.run(signal)),
  ]);
  stopServing();
}
