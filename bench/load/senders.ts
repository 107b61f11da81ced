// Beats alone, acked and with the agent's body and jitter, for fleets too large to give each cluster a Beater.
import { connect, createInbox } from 'nats';
import { version } from '../../cli/version.js';
import { prefixes } from '../../domain/protocol/names.js';
import { serve } from '../child.js';
import { clusterIdOf, fleetNames } from '../names.js';
import { runInBackground } from './background.js';

const tickMs = 5;
let acks = 0;

const senders = {
  async start(natsUrl: string, size: number, intervalMs: number): Promise<void> {
    const nats = await connect({ servers: natsUrl, maxReconnectAttempts: -1 });
    const reply = createInbox();
    nats.subscribe(reply, { callback: () => void (acks += 1) });

    type Sender = { subject: string; bodyStart: string };
    const dueAtTick = new Map<number, Sender[]>();
    const schedule = (sender: Sender, tick: number): void => {
      if (!dueAtTick.get(tick)?.push(sender)) dueAtTick.set(tick, [sender]);
    };
    for (const name of fleetNames(size)) {
      const report = JSON.stringify({ healthy: true, clusterId: clusterIdOf(name), agentVersion: version });
      const sender = { subject: prefixes.beat + name, bodyStart: report.slice(0, -1) };
      schedule(sender, Math.floor((Math.random() * 1.125 * intervalMs) / tickMs));
    }

    const startMs = performance.now();
    let tick = 0;
    setInterval(() => {
      const bodyEnd = `,"sentAt":"${new Date().toISOString()}"}`;
      for (; tick * tickMs <= performance.now() - startMs; tick++) {
        for (const sender of dueAtTick.get(tick) ?? []) {
          nats.publish(sender.subject, sender.bodyStart + bodyEnd, { reply });
          schedule(sender, tick + Math.round((intervalMs * (1 + Math.random() / 4)) / tickMs));
        }
        dueAtTick.delete(tick);
      }
    }, tickMs);
  },

  acks: (): number => acks,
};

export type Senders = typeof senders;
runInBackground();
serve(senders);
