import { randomUUID } from 'node:crypto';
import { keys } from '../../domain/protocol/names.js';
import type { HubValues, Servers } from '../connect.js';
import { printLines } from '../output/print.js';
import { annotate, type Choice, findClusters } from './clusters.js';

export async function rebind(servers: Servers<HubValues>, choice: Choice): Promise<void> {
  const [kube, hub] = await Promise.all([servers.kube(), servers.hub()]);
  await annotate(kube, hub, await findClusters(kube, hub, choice), { [keys.rebind]: randomUUID() }, (names) =>
    printLines(names.map((name) => `${name} will be bound to the next cluster id that is heard`)),
  );
}
