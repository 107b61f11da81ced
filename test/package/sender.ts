// A user's program. It is compiled against the installed package, and beats until it is killed.
import { type Health, startHeartbeat } from 'rollcall';

declare const process: { argv: string[] };

// @ts-expect-error This fails only if the package's types were found.
export const mistyped: Health = { healthy: 'yes' };

await startHeartbeat({ cluster: 'by-library', natsUrl: process.argv[2]!, health: () => ({ healthy: true }) });
