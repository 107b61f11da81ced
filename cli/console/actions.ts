import type { Done } from '../../console/api.js';
import type { Action } from '../../console/backend.js';
import type { HubValues, Servers } from '../connect.js';
import { hold, holdLength, release } from '../operator/hold.js';
import { commitApproval, commitEviction, planApproval, planEviction } from '../operator/approvals.js';
import { pause, resume } from '../operator/pause.js';
import { keepReason } from './reasons.js';
import type { Voice } from '../output/print.js';

/** Does what the command of the same name does, and gives what that would have printed. */
export async function act(servers: Servers<HubValues>, action: Action): Promise<Done> {
  const done: Done = { lines: [], warnings: [] };
  await run(servers, action, {
    say: (lines) => done.lines.push(...lines),
    note: (line) => done.lines.push(line),
    warn: (warning) => done.warnings.push(warning),
  });
  return done;
}

async function run(servers: Servers<HubValues>, action: Action, voice: Voice): Promise<void> {
  const { reason } = action;
  switch (action.action) {
    case 'pause':
      return voice.say([await pause(await servers.kube(), reason)]);
    case 'resume':
      voice.say([await resume(await servers.kube())]);
      return keepReason(servers, { kind: 'resume', reason }, voice);
    case 'hold': {
      const forMs = holdLength.parse(action.for.trim());
      if (forMs === undefined) throw new Error(`A hold's length must be ${holdLength.allowed}.`);
      return hold(servers, { names: [action.cluster] }, forMs, reason, voice);
    }
    case 'release':
      await release(servers, { names: [action.cluster] }, voice);
      return keepReason(servers, { kind: 'release', cluster: action.cluster, reason }, voice);
    case 'approve':
      return commitApproval(await planApproval(servers, action.incident, { reason }), voice, action.shown);
    case 'evict':
      return commitEviction(await planEviction(servers, action.cluster, reason), voice, action.shown);
  }
}
