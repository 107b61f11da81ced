import type { Agent } from './agent.js';
import { Restraint } from './checks/restraint.js';
import { Clusters } from './clusters.js';
import { Hub } from './hub.js';
import { VirtualApiServer } from './servers/api-server.js';
import { VirtualMembers } from './servers/members.js';
import { VirtualStore } from './servers/store.js';
import { VirtualTemporal } from './servers/temporal.js';
import { Stage } from './stage.js';
import { Spell } from './time.js';

/** The real hub's replicas between three virtual servers. It begins with no clusters. */
export class World extends Stage {
  /** Hubs are apt to freeze in the middle of a look. */
  readonly looksFreeze = new Spell(this.time);
  readonly store: VirtualStore = new VirtualStore(this);
  readonly api: VirtualApiServer = new VirtualApiServer(this);
  readonly members: VirtualMembers = new VirtualMembers(this.time);
  readonly temporal: VirtualTemporal = new VirtualTemporal(this);
  readonly clusters: Clusters = new Clusters(this);
  readonly hubs: Hub[] = Array.from({ length: this.setup.replicas }, (_, index) => new Hub(this, `hub${index}`));
  readonly agents: Agent[] = [];
  readonly restraint: Restraint = new Restraint(this);
}
