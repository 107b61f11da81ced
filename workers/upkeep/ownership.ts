import { hostname } from 'node:os';
import type { Client } from '@temporalio/client';
import type { Kube } from '../../clients/kubernetes/client.js';
import type { Logger } from '../../clients/log.js';
import { natsServers } from '../../clients/nats.js';
import {
  describeRival,
  namespaceRecord,
  type OwnerRecord,
  readInstallation,
  streamRecord,
} from '../../clients/owners.js';
import type { Store } from '../../clients/store.js';
import { describeError, Misconfigured, repeat, waitFor } from '../../clients/waiting.js';
import { admission, type Installation, type Owner, ownerQuietMs, upkeep } from '../../domain/upkeep/owner.js';
import type { HubSettings } from '../settings.js';

const checkEveryMs = 5_000;
const remedy =
  'Give this hub a NATS account and a Temporal namespace of its own. If it is meant to replace the other, start it once with --take-over.';

interface Found {
  record: OwnerRecord;
  owner: Owner | undefined;
}

/** This installation's claim on its stream and its Temporal namespace. */
export class Ownership {
  /** Why it does not have them yet. */
  waitingFor?: string;
  private readonly records: OwnerRecord[];
  private readonly generations = new Map<OwnerRecord, number>();
  private readonly quietSinceMs = new Map<OwnerRecord, number>();

  constructor(
    private readonly settings: HubSettings,
    private readonly servers: { kube: Kube; store: Store; temporal: Client },
    private readonly log: Logger,
  ) {
    this.records = [streamRecord(servers.store), namespaceRecord(servers.temporal)];
  }

  /** Waits until both are free, and records this installation in them. It throws if either is another's for good. */
  async claim(signal: AbortSignal): Promise<void> {
    const attempt = async (): Promise<void> => {
      const { own, found } = await this.checkFree();
      for (const { record, owner } of found) {
        if (owner && admission(owner, own) !== 'admit')
          this.log.warn({ from: owner.description }, `taking over: ${record.what}`);
        await this.hold(record, owner, own, Infinity);
      }
    };
    await waitFor('the stream and the Temporal namespace to be free', attempt, this.log, signal);
    this.waitingFor = undefined;
  }

  /** Puts the records back after a wipe or a restore. It rejects once another hub has taken over. */
  async keep(signal: AbortSignal): Promise<void> {
    const displaced = new AbortController();
    const check = async (): Promise<void> => {
      const { own, found } = await this.read();
      for (const { record, owner } of found) {
        if ((await this.hold(record, owner, own, this.generations.get(record) ?? 0)) || !owner) continue;
        displaced.abort(new Misconfigured(`${describeRival(record, owner, own)}, and has taken over. ${remedy}`));
      }
    };
    await repeat(
      "check the owner's records",
      () => checkEveryMs,
      check,
      this.log,
      AbortSignal.any([signal, displaced.signal]),
    );
    displaced.signal.throwIfAborted();
  }

  /** The records come first: one that a fellow replica has just renewed must not be compared with an older reading. */
  private async read(): Promise<{ own: Installation; found: Found[] }> {
    const found = await Promise.all(this.records.map(async (record) => ({ record, owner: await record.read() })));
    return { found, own: await readInstallation(this.settings.reading.platform.name, this.servers) };
  }

  private async checkFree(): Promise<{ own: Installation; found: Found[] }> {
    const { own, found } = await this.servers.store
      .ensure(this.settings.streamReplicas)
      .then(() => this.read())
      .catch((error: unknown) => {
        // Time in which a server did not answer says nothing of the owner.
        this.quietSinceMs.clear();
        this.waitingFor = describeError(error);
        throw error;
      });
    const rivals = found.flatMap(({ record, owner }) => {
      const verdict = this.settings.takeOver ? 'admit' : admission(owner, own);
      return owner && verdict !== 'admit' ? [{ record, verdict, rival: describeRival(record, owner, own) }] : [];
    });
    const refusal = rivals.find(({ verdict }) => verdict === 'refuse');
    if (refusal) throw new Misconfigured(`${refusal.rival}. ${remedy}`);

    const quiet = await Promise.all(rivals.map(({ record }) => this.hasBeenQuiet(record)));
    const busy = rivals[quiet.indexOf(false)];
    if (!busy) return { own, found };
    this.waitingFor = `${busy.rival}. This one starts once that has been quiet for ${ownerQuietMs / 1000}s. ${remedy}`;
    throw new Error(this.waitingFor);
  }

  private async hasBeenQuiet(record: OwnerRecord): Promise<boolean> {
    const sinceMs = this.quietSinceMs.get(record) ?? performance.now();
    this.quietSinceMs.delete(record);
    if (await record.isLive()) return false;
    this.quietSinceMs.set(record, sinceMs);
    return performance.now() - sinceMs >= ownerQuietMs;
  }

  /** False if the record is that of a later owner than `generation`. */
  private async hold(
    record: OwnerRecord,
    owner: Owner | undefined,
    own: Installation,
    generation: number,
  ): Promise<boolean> {
    const step = upkeep(owner, own, generation);
    if (step === 'yield') return false;
    const latest = Math.max(owner?.generation ?? 0, this.generations.get(record) ?? 0);
    if (step === 'write') await record.write({ ...own, generation: latest + 1, description: this.describe() });
    this.generations.set(record, step === 'write' ? latest + 1 : latest);
    return true;
  }

  private describe(): string {
    const { settings, servers } = this;
    const addresses = `API server ${servers.kube.server}, NATS ${natsServers(settings).join(' ')}, Temporal ${settings.temporalAddress}/${settings.temporalNamespace}`;
    return `${settings.reading.platform.name} on ${hostname()}, with ${addresses}`.slice(0, 1_024);
  }
}
