import { secretDataFrom } from '../../sandbox/platforms/argocd.js';
import { type Proxy, startProxy } from '../../sandbox/proxy.js';
import type { KubernetesServer } from '../../sandbox/servers/kubernetes.js';
import { Member } from '../harness/member.js';
import type { World } from '../harness/world.js';

/** A cluster with no agent. It beats while the way to a real API server is open. */
export class ProbedMember extends Member {
  private constructor(
    private readonly home: World,
    name: string,
    readonly way: Proxy,
    /** For its cluster Secret. */
    readonly data: { server: string; config: string },
  ) {
    super(home, name);
  }

  static async behind(world: World, name: string, server: Pick<KubernetesServer, 'port' | 'kubeconfigFor'>) {
    const way = await startProxy(server.port);
    const data = secretDataFrom(server.kubeconfigFor('agent', `https://127.0.0.1:${way.port}`));
    return new ProbedMember(world, name, way, data);
  }

  override startBeating() {
    this.way.heal();
  }

  override stopBeating() {
    this.way.cut();
    void this.home.store.last(`rollcall.v1.hub.livez.${this.name}`).then(
      (beat) => (this.lastBeatAtMs = beat?.atMs ?? 0),
      () => undefined,
    );
  }
}
