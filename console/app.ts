import { fileURLToPath } from 'node:url';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import type { z } from 'zod';
import type { Logger } from '../clients/log.js';
import { describeError } from '../clients/waiting.js';
import { clusterWorkflowId, incidentWorkflowId } from '../domain/protocol/names.js';
import type { Report } from '../reports/status/report.js';
import type { Answer } from './api.js';
import { actionSchema, type Backend, clusterName } from './backend.js';
import { confinePage, refuseOthers } from './access.js';
import { Latest } from './latest.js';
import { clusterView, fleetView, incidentView, overviewOf } from './views.js';

/** Where the build puts the page. This file runs from dist/, and in tests from the source. */
const pageDir = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../dist/console/page' : 'page', import.meta.url),
);

/** An approval names each outage that it showed. This is room for more than the approvals' ConfigMap holds. */
const mostBodyBytes = 2 * 1024 * 1024;

function parsed<T>(schema: z.ZodType<T>, input: unknown): T {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const message = error.issues.map(({ path, message }) => `${path.join('.') || 'That'} ${message}`).join('; ');
  throw new HTTPException(400, { message });
}

/** The page, and the API behind it. */
export function consoleApp(backend: Backend, readOnly: boolean, log: Logger): Hono {
  const fleet = new Latest(() => backend.readFleet());
  async function answer<View>(viewOf: (reading: Report) => View): Promise<Answer<View>> {
    const { value, ageMs, problem } = await fleet.get();
    const { apiServer } = backend;
    return { readOnly, apiServer, ageMs, problem, overview: value && overviewOf(value), view: value && viewOf(value) };
  }

  const app = new Hono().use(confinePage, refuseOthers, (context, next) => {
    context.header('cache-control', context.req.path.startsWith('/api/') ? 'no-store' : 'no-cache');
    return next();
  });
  app.onError((error, context) =>
    context.text(describeError(error), error instanceof HTTPException ? error.status : 422),
  );

  app.get('/api/fleet', async (c) => c.json(await answer(({ status }) => fleetView(status, c.req.query()))));
  app.get('/api/clusters/:name', async (c) => {
    const name = c.req.param('name');
    const viewOf = (reading: Report): object | null => {
      const view = clusterView(reading, name);
      return view ? { ...view, temporalUrl: backend.workflowUrl(reading.hub, clusterWorkflowId(name)) } : null;
    };
    return c.json(await answer(viewOf));
  });
  app.get('/api/clusters/:name/past', async (c) =>
    c.json(await backend.readPast(parsed(clusterName, c.req.param('name')))),
  );
  app.get('/api/clusters/:name/what-if', async (c) => {
    const settings = Object.entries(c.req.query()).map((pair) => pair.join('='));
    return c.json(await backend.whatIf(parsed(clusterName, c.req.param('name')), settings));
  });
  app.get('/api/clusters/:name/impact', async (c) => {
    const { value, problem } = await fleet.get();
    if (!value) throw new Error(problem ?? 'The fleet has not been read yet');
    return c.json(await backend.readImpact(value.hub, parsed(clusterName, c.req.param('name'))));
  });
  app.get('/api/overview', async (c) => c.json(await answer(() => null)));
  app.get('/api/closed-incidents', async (c) => c.json(await backend.readClosedIncidents()));
  app.get('/api/incidents/:id', async (c) => {
    const id = c.req.param('id');
    const viewOf = ({ status, hub }: Report): object | null => {
      const view = incidentView(status, id, c.req.query());
      return view ? { ...view, temporalUrl: backend.workflowUrl(hub, incidentWorkflowId(id)) } : null;
    };
    return c.json(await answer(viewOf));
  });

  app.use('/api/actions/*', async (c, next) => (readOnly ? c.text('This console is read-only.', 403) : next()));
  app.get('/api/actions/approve/:id', async (c) =>
    c.json(await backend.planApproval(c.req.param('id'), c.req.query('selector')?.trim() || undefined)),
  );
  app.get('/api/actions/evict/:name', async (c) =>
    c.json(await backend.planEviction(parsed(clusterName, c.req.param('name')))),
  );
  app.post('/api/actions', bodyLimit({ maxSize: mostBodyBytes }), async (c) => {
    // A form on another site cannot send this type.
    if (!c.req.header('content-type')?.startsWith('application/json')) return c.text('Send JSON.', 415);
    const action = parsed(actionSchema, await c.req.json().catch(() => undefined));
    const done = await backend.act(action).finally(() => fleet.expire());
    log.info({ ...action, shown: undefined, confirm: undefined }, done.lines.join('. '));
    return c.json(done);
  });
  app.all('/api/*', (c) => c.notFound());

  app.get('/healthz', (c) => c.text('ok\n'));
  app.get(
    '/assets/*',
    serveStatic({ root: pageDir, rewriteRequestPath: (path) => path.slice('/assets'.length) }),
    (c) => c.notFound(),
  );
  app.get('*', serveStatic({ root: pageDir, path: 'index.html' }));
  return app;
}
