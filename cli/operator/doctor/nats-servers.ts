import { createLogger } from '../../../clients/log.js';
import { parseNatsUrl } from '../../../clients/nats-url.js';
import { connectNats } from '../../../clients/nats.js';
import { Store, type StoreSettings } from '../../../clients/store.js';
import { describeError } from '../../../clients/waiting.js';
import { streamName } from '../../../domain/protocol/names.js';
import { failed, type Finding, ok, warning } from './finding.js';

type Seen = { url: string; created?: string; problem?: string };

async function visit(url: string, settings: StoreSettings): Promise<Seen> {
  try {
    const options = { name: 'rollcall-cli', servers: [url], ignoreClusterUpdates: true, reconnect: false };
    const nats = await connectNats(settings, createLogger({ level: 'silent', format: 'json' }), options);
    const stream = await Store.open(nats, settings, 1)
      .then((store) => store.streamInfo())
      .finally(() => nats.close());
    return { url, created: stream?.created ?? 'never' };
  } catch (error) {
    return { url, problem: describeError(error) };
  }
}

/** Asks each server in `natsUrl` by itself. One that is cut off from the others still takes clients. */
export async function checkEachServer(settings: StoreSettings): Promise<Finding[]> {
  const servers = parseNatsUrl(settings.natsUrl);
  if (servers.length < 2) return [];
  const seen = await Promise.all(servers.map(({ url }) => visit(url, settings)));
  const serving = seen.filter(({ problem }) => problem === undefined);
  if (new Set(serving.map(({ created }) => created)).size > 1) {
    const fix = 'Join them in one NATS cluster, or take those that do not belong out of natsUrl.';
    const names = serving.map(({ url, created }) => `${url}: ${created === 'never' ? 'none' : `made at ${created}`}`);
    return [failed(`the servers in natsUrl do not share one stream ${streamName}`, fix, names)];
  }
  const idle = seen.flatMap(({ url, problem }) => (problem === undefined ? [] : `${url}: ${problem}`));
  if (idle.length === 0) return [ok(`all ${seen.length} servers in natsUrl give service`)];
  const fix =
    "Start them, or mend their routes to the others. rollcall's own clients move on, but other senders may not.";
  return [warning(`${idle.length} of the ${seen.length} servers in natsUrl give no service`, fix, idle)];
}
