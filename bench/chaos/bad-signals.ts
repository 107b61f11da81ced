import type { Client } from '@temporalio/client';
import { codeOf, grpc } from '../../clients/temporal.js';
import { signalKinds } from '../../domain/protocol/signals.js';

const times = { nowMs: 1, vouchForMs: 1, revision: 1 };

/** As the Temporal UI sends them: some that cannot be decoded, and some of the wrong shape. */
const payloads: [encoding: string, data: string][] = [
  ['json/protobuf', '{}'],
  ['binary/encrypted', '{}'],
  ['json/plain', '{'],
  ['binary/plain', 'bytes'],
  ['binary/null', ''],
  ...[
    null,
    7,
    [],
    {},
    { why: 7, uid: 7, untilMs: 'soon' },
    { ...times, beat: null },
    { ...times, next: { looks: [] } },
  ].map((value): [string, string] => ['json/plain', JSON.stringify(value)]),
];
const names = [...signalKinds.keys(), 'due', 'unheardOf'];
const signals = names.flatMap((name) => payloads.map((payload) => ({ name, payload })));

/** One of `parts` shares of the bad signals. */
export interface Share {
  part: number;
  parts: number;
}

/** Gives how many Temporal took, which is none for a workflow that is not running. */
export async function sendBadSignals(client: Client, workflowId: string, { part, parts }: Share): Promise<number> {
  let taken = 0;
  for (const { name, payload } of signals.filter((_, index) => index % parts === part % parts)) {
    const [encoding, data] = payload;
    try {
      await client.workflowService.signalWorkflowExecution({
        namespace: client.options.namespace,
        workflowExecution: { workflowId },
        signalName: name,
        input: { payloads: [{ metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(data) }] },
      });
      taken++;
    } catch (error) {
      if (codeOf(error) !== grpc.notFound) throw error;
    }
  }
  return taken;
}
