import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { nkeys } from 'nats';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { platformFixture } from '../../sandbox/platforms/index.js';
import { withFreePorts } from '../../sandbox/ports.js';
import { startProcess, type SupervisedProcess } from '../../sandbox/process.js';
import { findPrograms } from '../../sandbox/programs/find.js';
import { checksOf, json } from '../cli/operator/fixtures.js';
import { eventually } from '../harness/member.js';
import { startWorld, useWorld, type World } from '../harness/world.js';

const read = (path: string) => readFileSync(path, 'utf8');
const alertsPath = resolve('deploy/monitoring/alerts.yaml');
const rules: any[] = parse(read(alertsPath)).groups.flatMap(({ rules }) => rules);
const dashboard = JSON.parse(read('deploy/monitoring/dashboard.json'));
const queries: string[] = dashboard.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));

describe('the alert rules', () => {
  test('pass their promtool tests, in which each of them fires', async () => {
    const { promtool } = await findPrograms(['promtool']);
    const path = 'deploy/monitoring/alerts.test.yaml';
    expect(execFileSync(promtool, ['test', 'rules', path], { encoding: 'utf8' })).toContain('SUCCESS');
    const fired = parse(read(path)).tests.flatMap((each) =>
      each.alert_rule_test.filter(({ exp_alerts }) => exp_alerts),
    );
    expect(fired.map(({ alertname }) => alertname)).toEqual(rules.map(({ alert }) => alert));
  });

  test('each have a runbook entry, and point to it', () => {
    expect(read('docs/runbook.md').match(/(?<=^## ).*/gm)).toEqual(rules.map(({ alert }) => alert));
    for (const { alert, annotations } of rules)
      expect(annotations.runbook).toBe(`docs/runbook.md#${alert.toLowerCase()}`);
  });
});

describe('an observing hub that Prometheus scrapes', () => {
  const ocm = platformFixture('ocm');
  const world = useWorld({ hub: false, crds: ocm.crds, resource: ocm.resource });
  const settings = { platform: 'ocm', perClusterMetrics: true, brakeThreshold: 0.9, evictionDelay: '1h' };
  const expiresAtSeconds = Math.floor(Date.now() / 1000) + 86_400;
  let credsPath: string;
  let prometheus: SupervisedProcess | undefined;
  let url: string;

  async function api(path: string) {
    const body: any = await (await fetch(`${url}/api/v1/${path}`)).json();
    expect(body.status, `${path}: ${body.error}`).toBe('success');
    return body.data;
  }
  const query = async (text: string) => (await api(`query?query=${encodeURIComponent(text)}`)).result;
  const valuesOf = async (text: string) => (await query(text)).map(({ value }) => Number(value[1]));
  const standingOf = async (name: string) =>
    (await query(`rollcall_cluster_state{name="${name}"}`)).map(({ metric }) => metric.state);

  async function ready(name: string, region: string) {
    const labels = { 'topology.kubernetes.io/region': region };
    const { status }: any = await ocm.createCluster(world.kube, name, { labels });
    const available = { ...status.conditions[0], type: 'ManagedClusterConditionAvailable' };
    const member = world.member(name);
    await member.patch({ status: { conditions: [...status.conditions, available] } }, 'status');
    member.startBeating();
    await eventually(async () => expect(await standingOf(name)).toEqual(['ready']));
    return member;
  }
  async function silent(name: string, region: string) {
    const member = await ready(name, region);
    member.stopBeating();
    await eventually(async () => expect(await standingOf(name)).toEqual(['silent']));
    return member;
  }

  beforeAll(async () => {
    const { dir } = world.stack;
    const jwt = `eyJ0eXAiOiJKV1QifQ.${Buffer.from(JSON.stringify({ exp: expiresAtSeconds })).toString('base64url')}.c2ln`;
    const block = (name: string, text: string) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
    credsPath = join(dir, 'hub.creds');
    writeFileSync(
      credsPath,
      block('NATS USER JWT', jwt) + block('USER NKEY SEED', Buffer.from(nkeys.createUser().getSeed()).toString()),
    );
    world.hub = await world.startHub({ ...settings, natsCreds: credsPath });

    const config = {
      global: { scrape_interval: '1s', evaluation_interval: '1s' },
      rule_files: [alertsPath],
      scrape_configs: [{ job_name: 'hub', static_configs: [{ targets: [new URL(world.hub.url).host] }] }],
    };
    writeFileSync(join(dir, 'prometheus.yaml'), stringify(config));
    const command = (await findPrograms(['prometheus'])).prometheus;
    prometheus = await withFreePorts(async (ports) => {
      const address = `127.0.0.1:${await ports.take()}`;
      url = `http://${address}`;
      const args = [
        `--config.file=${dir}/prometheus.yaml`,
        `--storage.tsdb.path=${dir}/tsdb`,
        `--web.listen-address=${address}`,
      ];
      return startProcess({
        name: 'prometheus',
        command,
        args,
        dir,
        ready: async () => (await fetch(`${url}/-/ready`)).ok,
      });
    });
    await eventually(async () => expect(await valuesOf('rollcall_hub_info')).toEqual([1]));

    // Three clusters of one region fall silent while the stock controller calls them Available, and one lives.
    await Promise.all([ready('alive', 'us'), ...['eu-1', 'eu-2', 'eu-3'].map((name) => silent(name, 'eu'))]);
  });
  afterAll(() => prometheus?.kill());

  test('every query of the dashboard has an answer', async () => {
    expect(await api('label/job/values?match[]=rollcall_hub_info')).toEqual(['hub']);
    for (const text of queries) {
      const filled = text.replaceAll('$job', 'hub').replaceAll('$__rate_interval', '2m');
      await eventually(
        async () => expect((await valuesOf(filled)).filter(Number.isFinite), filled).not.toEqual([]),
        20_000,
      );
    }
  });

  test('the gauges tell the state of the fleet, and the alerts follow', async () => {
    // A scrape that is too slow leaves a gap in every series.
    await eventually(async () => {
      expect(await valuesOf('rollcall_clusters{state="silent"}')).toEqual([3]);
      expect(await valuesOf('rollcall_disagreements{rollcall="Unknown", stock="True"}')).toEqual([3]);
      expect(await valuesOf('sum(rollcall_disagreements)')).toEqual([3]);
      expect(await valuesOf('rollcall_credential_expiry_timestamp_seconds')).toEqual([expiresAtSeconds]);
    });
    const expected = [
      'RollcallClustersNotReady',
      'RollcallGroupBraked',
      'RollcallDisagreement',
      'RollcallCredentialExpiring',
    ];
    await eventually(async () =>
      expect((await api('alerts')).alerts.map(({ labels }) => labels.alertname)).toEqual(
        expect.arrayContaining(expected),
      ),
    );
  });

  test('status finds the platform, the standings and the disagreements with no flag', async () => {
    const status = json(await world.run('status', '--disagreeing', '-o', 'json'));
    expect(status).toMatchObject({
      hub: { platform: 'ocm', mode: 'observe', brakedGroups: ['eu'] },
      counts: { ready: 1, silent: 3, disagreeing: 3 },
    });
    expect(status.clusters.map(({ disagreement }) => disagreement)).toEqual(
      Array(3).fill({ rollcall: 'Unknown', stock: 'True' }),
    );
  });

  test('doctor warns of the missing mirror and the expiring credential', async () => {
    const warnings = checksOf(await world.run('doctor', `--nats-creds=${credsPath}`, '-o', 'json'), 'warning');
    expect(warnings).toContainEqual(expect.stringMatching(/^platform: .* nothing renews their Leases.*: alive\b/));
    expect(warnings).toContainEqual(expect.stringMatching(/^credentials: the NATS user JWT expires in 23h/));
  });

  test("a cluster's series vanish with it", async () => {
    const cluster = await silent('passing', 'ap');
    await eventually(async () => expect(await query('{name="passing"}')).toHaveLength(4));
    await world.kube.delete(cluster.ref);
    await eventually(async () => expect(await valuesOf('rollcall_hub_info unless on() {name="passing"}')).toEqual([1]));
  });

  test('every metric that an alert or the docs name is exported, and per-cluster series only on request', async () => {
    const exported = async ({ hub }: World) =>
      (await (await fetch(`${hub.url}/metrics`)).text()).match(/(?<=^# TYPE )rollcall_\w+/gm)!;
    const observing = await exported(world);
    const other = await startWorld({
      ...ocm,
      hub: { platform: 'ocm', mode: 'enforce', mirrorLeases: true, guard: true },
    });
    const enforcing = await exported(other).finally(other.stop);
    expect(enforcing.filter((name) => name.startsWith('rollcall_cluster_'))).toEqual([]);

    const namesIn = (text: string) =>
      new Set(text.match(/\brollcall_\w+/g)!.map((name) => name.replace(/_bucket$/, '')));
    const all = new Set([...observing, ...enforcing]);
    const named = namesIn([...rules.map(({ expr }) => expr), ...queries, read('docs/runbook.md')].join('\n'));
    expect([...named].filter((name) => !all.has(name))).toEqual([]);
    expect([...namesIn(read('docs/reference.md'))].sort()).toEqual([...all].sort());
  });
});
