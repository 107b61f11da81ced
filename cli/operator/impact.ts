import { escapeControls } from '../../clients/log.js';
import type { Effect } from '../../platforms/stock/impact.js';
import { readImpact } from '../../reports/impact.js';
import type { HubValues, Servers } from '../connect.js';
import { type Colour, painterFor } from '../output/colour.js';
import { printJson, printLines } from '../output/print.js';
import { formatTable } from '../output/table.js';
import { findClusters } from './clusters.js';

const colours: Partial<Record<Effect, Colour>> = { losesData: 'red', stranded: 'yellow', stays: 'gray' };

export async function showImpact(servers: Servers<HubValues>, name: string, json: boolean): Promise<void> {
  const [kube, hub] = await Promise.all([servers.kube(), servers.hub()]);
  await findClusters(kube, hub, { names: [name] });
  const impact = await readImpact(kube, hub.reading.platform, name);
  if (json) return printJson(impact);

  const rows = impact.affected.map(({ effect, kind, name, detail, policy }) => [
    { text: effect, colour: colours[effect] },
    kind,
    name,
    policy,
    detail,
  ]);
  const table = formatTable(['EFFECT', 'KIND', 'NAME', 'PLACED BY', 'DETAIL'], rows, painterFor());
  printLines([escapeControls(`If ${name} were evicted: ${impact.summary}`), ...(rows.length ? ['', ...table] : [])]);
}
