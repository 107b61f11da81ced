import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import { clustersIn, incidentActivities } from '../../activities/incident.js';
import { within } from '../../clients/temporal.js';
import { repeat } from '../../clients/waiting.js';
import { describeEnding, type Incident } from '../../domain/eviction/incident.js';
import { openingOf } from '../../domain/eviction/notices.js';
import type { IncidentNotice, IncidentState } from '../../domain/protocol/incident.js';
import { incidentWorkflowId, taskQueue } from '../../domain/protocol/names.js';
import type { Hub, Part } from './parts.js';

/** A repair changes an incident many times, and each signal costs its history a dozen events. */
const leastPauseMs = 15_000;
/** A signal also starts a workflow that has been lost. */
const longestPauseMs = 3_600_000;

interface Followed {
  opened: IncidentNotice;
  signalled?: { atMs: number; as: string };
}

const outline = ({ size, causes, approvedFromMs }: Incident): string => JSON.stringify([size, causes, approvedFromMs]);

/** Gives each incident a workflow, from its first member's verdict on, and signals it when the incident changes. */
export function incidentWorkflows({ view, store, temporal, reading, clock, isActive, log }: Hub): Part {
  const followed = new Map<string, Followed>();
  let endingsSignalled = new Set<string>();

  async function signal(id: string, opened: IncidentNotice | undefined): Promise<void> {
    const workflowId = incidentWorkflowId(id);
    const send = (): Promise<unknown> =>
      opened
        ? temporal.workflow.signalWithStart('incident', {
            workflowId,
            taskQueue,
            args: [{ version: 1, opened } satisfies IncidentState],
            workflowIdReusePolicy: 'ALLOW_DUPLICATE_FAILED_ONLY',
            signal: 'changed',
            signalArgs: [],
          })
        : temporal.workflow.getHandle(workflowId).signal('changed');
    await within(temporal, 5_000, send).catch((error: unknown) => {
      if (!(error instanceof WorkflowNotFoundError || error instanceof WorkflowExecutionAlreadyStartedError))
        throw error;
    });
  }

  async function check(): Promise<void> {
    const incidents = view.moment()?.pulse?.incidents;
    if (!incidents || !isActive()) return;
    const open = new Map(incidents.open.filter(({ announced }) => announced).map((each) => [each.id, each]));
    // All are noted before any is signalled, so that one which closes while Temporal is away is still told.
    for (const [id, incident] of open) {
      const members = followed.has(id) ? [] : clustersIn(id, incidents, view.members);
      if (members.length === 0) continue;
      const opened = openingOf(incident, members, reading.defaults.mode);
      log.warn({ incident: id, detail: opened.message }, 'an incident is open');
      followed.set(id, { opened });
    }

    for (const [id, each] of followed) {
      const incident = open.get(id);
      const pauseMs = incident && outline(incident) === each.signalled?.as ? longestPauseMs : leastPauseMs;
      if (incident && clock.monotonicMs() - (each.signalled?.atMs ?? -Infinity) < pauseMs) continue;
      await signal(id, each.opened);
      each.signalled = incident && { atMs: clock.monotonicMs(), as: outline(incident) };
      if (incident) continue;
      log.info(
        { incident: id, why: describeEnding(incidents.closed.find((ending) => ending.id === id)) },
        'an incident has closed',
      );
      followed.delete(id);
      endingsSignalled.add(id);
    }
    // Another replica may have started these.
    for (const { id } of incidents.closed) if (!endingsSignalled.has(id)) await signal(id, undefined);
    endingsSignalled = new Set(incidents.closed.map(({ id }) => id));
  }

  return {
    activities: incidentActivities(store, view),
    wards: () =>
      [...followed].flatMap(([id, { opened, signalled }]) =>
        signalled ? { workflowId: incidentWorkflowId(id), restart: () => signal(id, opened) } : [],
      ),
    run: (stop) => repeat("signal incidents' workflows", () => 500, check, log, stop, clock),
  };
}
