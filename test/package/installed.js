// Runs the hub, the agent and the library that are installed in the current folder. Only the servers are the checkout's.
/* global console, fetch */
import { resolve } from 'node:path';
import { execPath } from 'node:process';
import { connectKubernetes } from '../../dist/clients/kubernetes/client.js';
import { sleep } from '../../dist/clients/waiting.js';
import { clusterCrd, clusterResource as resource } from '../../dist/platforms/native/crd.js';
import { startProcess } from '../../dist/sandbox/process.js';
import { installCrds, startService } from '../../dist/sandbox/rollcall.js';
import { startStack } from '../../dist/sandbox/servers/stack.js';

const stack = await startStack({ kubernetes: { controllers: [] } });
const kube = await connectKubernetes({ kubeconfig: stack.env.KUBECONFIG });
const started = [];
const start = async (name, command, ...args) =>
  started.push(await startProcess({ name, command, args, dir: stack.dir, env: stack.env }));

async function becomesReady(name) {
  await kube.create(resource, { metadata: { name }, spec: {} });
  for (const deadline = Date.now() + 90_000; Date.now() < deadline; await sleep(200)) {
    const { labels } = (await kube.get({ resource, name })).metadata;
    if (labels?.['rollcall.dev/state'] === 'ready') return console.log(`${name} is Ready`);
  }
  for (const each of started) console.error(`--- ${each.name}\n${await each.logTail()}`);
  throw new Error(`${name} did not become Ready`);
}

try {
  await installCrds(kube, [clusterCrd]);
  const rollcall = resolve('node_modules/.bin/rollcall');
  await start('hub', rollcall, 'hub');
  await start('agent', rollcall, 'agent', '--cluster=by-agent');
  await start('sender', execPath, resolve('sender.js'), stack.nats.url);
  await Promise.all(['by-agent', 'by-library'].map(becomesReady));

  const page = await startService('console', {
    name: 'console',
    dir: stack.dir,
    env: stack.env,
    main: rollcall,
    until: '/healthz',
  });
  started.push(page.process);
  for (const path of ['/', '/assets/main.js', '/assets/main.css', '/api/fleet']) {
    if (!(await fetch(page.url + path)).ok) throw new Error(`The console does not serve ${path}`);
  }
  console.log('The console is served');
} finally {
  await Promise.all(started.map((each) => each.kill()));
  kube.close();
  await stack.stop();
}
