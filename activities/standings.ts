import { isStatus } from '../clients/kubernetes/errors.js';
import type { KubeObject } from '../clients/kubernetes/objects.js';
import type { ObjectCalls } from '../clients/kubernetes/port.js';
import type { BeatStore } from '../clients/store.js';
import type { Cluster } from '../domain/liveness/policy.js';
import type { Standing } from '../domain/liveness/standing.js';
import { prefixes } from '../domain/protocol/names.js';
import { parseStanding } from '../domain/protocol/wire.js';
import { applyWrite } from '../platforms/edits.js';
import type { Platform, Situation } from '../platforms/platform.js';

export interface Entry {
  object: KubeObject;
  cluster: Cluster;
  stored: Standing | undefined;
  situation: Situation;
}

/** Where standings are kept. */
export interface Standings {
  read(object: KubeObject): Promise<Standing | undefined>;
  /** Returns the object as it now is. `written` is false when it showed this standing already. */
  write(entry: Entry, standing: Standing, signal: AbortSignal): Promise<{ object: KubeObject; written: boolean }>;
}

const mostWrites = 3;

export function standingsOnObjects(kube: ObjectCalls, platform: Platform): Standings {
  return {
    read: (object) => Promise.resolve(platform.standingOf(object)),
    async write({ object, cluster, situation }, standing, signal) {
      for (let writes = 0; writes <= mostWrites; writes++) {
        const write = platform.nextWrite(object, standing, cluster, situation);
        if (!write) return { object, written: writes > 0 };
        object = await applyWrite(kube, platform.resource, object, write, signal).catch(async (error: unknown) => {
          // A webhook may refuse the metadata and let the status through. The verdict must not wait for it.
          const refused = !write.subresource && !isStatus(error, 409);
          const verdict = refused && platform.conditionWrite?.(object, standing, situation);
          if (verdict) await applyWrite(kube, platform.resource, object, verdict, signal);
          throw error;
        });
      }
      throw new Error(
        `the API server does not keep what is written to ${cluster.name}: is its CRD out of date, or a webhook changing it?`,
      );
    },
  };
}

/** In `observe` mode nothing is written to Kubernetes, so standings go into the beat store. */
export function standingsInStore(store: BeatStore): Standings {
  return {
    read: async (object) => parseStanding((await store.last(prefixes.observed + object.metadata.name))?.data),
    async write({ object, cluster, stored }, standing) {
      const written = stored?.uid !== standing.uid || stored.revision !== standing.revision;
      if (written) await store.put(prefixes.observed + cluster.name, JSON.stringify(standing));
      return { object, written };
    },
  };
}
