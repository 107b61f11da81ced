import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { mapValues } from '../../bench/measure/stats.js';
import { tunedHub, tunedNats, tunedTemporal } from '../../cli/embedded/tuning.js';

const textOf = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const read = (path: string): unknown => parse(textOf(path));

test('the Compose file gives the servers the settings that the embedded hub and the benchmark have', () => {
  const unconstrained = (values: any) => values.filter(({ constraints }: any) => !constraints);
  expect(mapValues(read('deploy/compose/temporal-dynamic.yaml'), unconstrained)).toEqual(
    mapValues(tunedTemporal.dynamicConfig, (value) => [{ value }]),
  );
  expect(read('docker-compose.yml')).toMatchObject({
    services: { nats: { environment: tunedNats.variables }, temporal: { environment: tunedTemporal.variables } },
  });
});

test('the image gives the hub the variables that the benchmark does', () => {
  const variables = [...textOf('Dockerfile').matchAll(/^ENV (\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]);
  expect(Object.fromEntries(variables)).toEqual(tunedHub);
});
