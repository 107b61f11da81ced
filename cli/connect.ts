import type { Command } from 'commander';
import type { Client } from '@temporalio/client';
import type { Kube } from '../clients/kubernetes/client.js';
import type { KubeSettings } from '../clients/kubernetes/kubeconfig.js';
import { createLogger } from '../clients/log.js';
import type { NatsSettings } from '../clients/nats.js';
import type { Store } from '../clients/store.js';
import type { TemporalSettings } from '../clients/temporal.js';
import { describeError, Misconfigured } from '../clients/waiting.js';
import { platformNamed } from '../platforms/index.js';
import { platformNames } from '../platforms/platform.js';
import type { KnownHub } from '../reports/status/report.js';
import { embeddedAddresses } from './embedded/addresses.js';
import { warn } from './output/print.js';
import { kubeKeys, natsKeys } from './settings/connections.js';
import { readSettings, wasGiven } from './settings/read.js';
import { readingFrom, readingKeys } from './settings/reading.js';
import { settings } from './settings/table.js';
import type { SettingValues } from './settings/types.js';

/** The settings to read for `kube`, `store` and `hub`. */
export const hubKeys = [...kubeKeys, ...natsKeys, ...readingKeys] as const;
/** Those of them that are worth a flag. The rest matter only where the hub cannot be asked. */
export const hubFlagKeys = [...kubeKeys, ...natsKeys, 'platform', 'argocdNamespace'] as const;
export type HubValues = SettingValues<typeof settings, (typeof hubKeys)[number]>;

/** A command cannot use a server. The message is one line that names it. */
export class Unreachable extends Error {
  override readonly name = 'Unreachable';
}

/** One command's connections. Each is opened, and its library loaded, when it is first asked for. */
export class Servers<Values extends object> {
  private readonly opened: { kube?: Promise<Kube>; store?: Promise<Store>; temporal?: Promise<Client> } = {};
  private readonly closers: (() => unknown)[] = [];

  constructor(readonly values: Values) {
    // In place, since `wasGiven` knows the values by their identity.
    Object.assign(values, embeddedAddresses(values));
  }

  /** Sends nothing yet. A call that gets no answer names the server. */
  kube(this: Servers<KubeSettings>): Promise<Kube> {
    return (this.opened.kube ??= (async () => {
      const { connectKubernetes } = await import('../clients/kubernetes/client.js');
      const kube = await connectKubernetes({ ...this.values, userAgent: 'rollcall-cli', warn });
      this.closers.push(() => kube.close());
      await kube.logIn();
      return kube;
    })());
  }

  /** The stream may not exist: only the hub creates it. */
  store(this: Servers<NatsSettings>): Promise<Store> {
    return (this.opened.store ??= (async () => {
      const { connectNats, natsServers } = await import('../clients/nats.js');
      const { Store } = await import('../clients/store.js');
      try {
        const log = createLogger({ level: 'silent', format: 'json' });
        const nats = await connectNats(this.values, log, { name: 'rollcall-cli' });
        this.closers.push(() => nats.close());
        return await Store.open(nats, this.values);
      } catch (cause) {
        throw unreachable(`NATS at ${natsServers(this.values).join(', ')}`, this.values, cause);
      }
    })());
  }

  temporal(this: Servers<TemporalSettings>): Promise<Client> {
    return (this.opened.temporal ??= (async () => {
      const { isGrpcDeadlineError } = await import('@temporalio/client');
      const { connectTemporal } = await import('../clients/temporal.js');
      try {
        const client = await connectTemporal(this.values).catch((error: unknown) => {
          // Loading gRPC on a busy machine can use up the first attempt's time. A refusal is final.
          if (!isGrpcDeadlineError(error)) throw error;
          return connectTemporal(this.values);
        });
        this.closers.push(() => client.connection.close());
        return client;
      } catch (cause) {
        throw unreachable(`Temporal at ${this.values.temporalAddress}`, this.values, cause);
      }
    })());
  }

  /** It does not fail for want of NATS. */
  async hub(this: Servers<HubValues>, onMismatch = warn): Promise<KnownHub> {
    const { values } = this;
    const pulse = await this.store()
      .then((store) => store.lastPulse())
      .catch(() => undefined);
    const facts = pulse?.hub;
    const name = platformNames.find((each) => each === facts?.platform);
    const asked: string = values.platform;
    if (facts && name && (asked === name || !wasGiven(values, 'platform'))) {
      const { defaults, brakeGroupLabel } = facts;
      const reading = { platform: platformNamed(name, facts), defaults, brakeGroupLabel };
      return { source: 'pulse', reading, facts };
    }
    if (facts) onMismatch(`the hub on this NATS runs on platform ${facts.platform}, but this command uses ${asked}`);
    const reading = readingFrom(values);
    const { platform, mirrorLeases, manageLifecycle, argocdNamespace, guard, judgePush } = values;
    return {
      source: 'settings',
      reading,
      facts: { ...reading, platform, argocdNamespace, mirrorLeases, manageLifecycle, guard, judgePush },
    };
  }

  async close(): Promise<void> {
    await Promise.allSettled(Object.values(this.opened));
    await Promise.allSettled(this.closers.map((close) => Promise.resolve().then(close)));
  }
}

function unreachable(server: string, values: object, cause: unknown): Unreachable {
  const verb = cause instanceof Misconfigured ? 'use' : 'reach';
  const { dataDir } = values as { dataDir?: string };
  const whose = dataDir === undefined ? '' : `, which runs only with the embedded hub of ${dataDir}`;
  return new Unreachable(`Cannot ${verb} ${server}${whose}: ${describeError(cause)}`, { cause });
}

/** Runs a command's work, and closes whatever it opened. */
export async function withServers<Values extends object, T>(
  values: Values,
  work: (servers: Servers<Values>) => Promise<T>,
): Promise<T> {
  const servers = new Servers(values);
  try {
    return await work(servers);
  } finally {
    await servers.close();
  }
}

export const withHubServers = (command: Command, work: (servers: Servers<HubValues>) => Promise<void>): Promise<void> =>
  withServers(readSettings(command, settings, hubKeys), work);
