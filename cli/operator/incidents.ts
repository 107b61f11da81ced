import { createInterface } from 'node:readline/promises';
import { type IncidentMember, incidentsStatus } from '../../reports/incidents.js';
import type { HubValues, Servers } from '../connect.js';
import { formatAge } from '../../domain/text/age.js';
import { painterFor, stateColours } from '../output/colour.js';
import { counted, note, printJson, printLines, terminal } from '../output/print.js';
import { formatTable } from '../output/table.js';
import { SettingError } from '../settings/errors.js';
import { commitApproval, commitEviction, planApproval, planEviction, readOutages } from './approvals.js';

const memberLines = (members: IncidentMember[]): string[] =>
  formatTable(
    ['NAME', 'STATE', 'REASON', 'GROUP', 'APPROVED', 'ON APPROVAL'],
    members.map(({ name, state, reason, group, approved, onApproval }) => [
      name,
      { text: state, colour: stateColours[state] },
      reason,
      group,
      approved ? 'yes' : 'no',
      onApproval,
    ]),
    painterFor(),
  );

export async function showIncidents(servers: Servers<HubValues>, json: boolean): Promise<void> {
  const { listed, moment } = await readOutages(servers);
  const status = incidentsStatus(listed, moment);
  if (json) return printJson(status);
  if (status.open.length === 0) note('No incident is open');
  status.open.forEach(({ id, opened, message, approvedFrom, clusters }, at) => {
    const summary = [
      ['Incident', id],
      ['Opened', `${opened}, ${formatAge(moment.nowMs - Date.parse(opened))} ago`],
      ['Cause', message],
      ['To evict', `rollcall approve ${id}${approvedFrom ? `, or wait for incidentDelay at ${approvedFrom}` : ''}`],
    ];
    printLines([...(at > 0 ? [''] : []), ...formatTable([], summary), '', ...memberLines(clusters)]);
  });
}

async function isConfirmed(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin });
  process.stderr.write(`${question} [y/N] `);
  try {
    for await (const answer of lines) return /^y(es)?$/i.test(answer.trim());
  } finally {
    lines.close();
  }
  note('');
  throw new SettingError('There was no answer, so nothing is approved. In a script, give --yes.');
}

export async function approve(
  servers: Servers<HubValues>,
  id: string,
  options: { selector?: string; reason?: string; yes?: boolean },
): Promise<void> {
  if (options.selector?.trim() === '')
    throw new SettingError('The selector is empty. Leave it out to approve the whole incident.');
  const plan = await planApproval(servers, id, options);
  const { clusters } = plan.incident;
  printLines(memberLines(clusters));
  const approved = counted(plan.approvals.size, 'cluster');
  const evicted = clusters.filter(({ evictedOnApproval }) => evictedOnApproval).length;
  if (
    !options.yes &&
    !(await isConfirmed(`Approve the eviction of ${approved}? As things stand, ${evicted} will be evicted.`))
  )
    throw new Error('Nothing is approved.');
  await commitApproval(plan, terminal);
}

export async function evict(servers: Servers<HubValues>, name: string, reason: string): Promise<void> {
  if (!reason) throw new SettingError('The reason is empty. Say why, for whoever looks next.');
  await commitEviction(await planEviction(servers, name, reason), terminal);
}
