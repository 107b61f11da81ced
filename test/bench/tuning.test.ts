import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { mapValues } from '../../bench/measure/stats.js';
import { tunedNats, tunedTemporal } from '../../cli/embedded/tuning.js';

const read = (path: string): unknown => parse(readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8'));

test('the Compose file gives the servers the settings that the embedded hub and the benchmark have', () => {
  const unconstrained = (values: any) => values.filter(({ constraints }: any) => !constraints);
  expect(mapValues(read('deploy/compose/temporal-dynamic.yaml'), unconstrained)).toEqual(
    mapValues(tunedTemporal.dynamicConfig, (value) => [{ value }]),
  );
  expect(read('docker-compose.yml')).toMatchObject({
    services: { nats: { environment: tunedNats.variables }, temporal: { environment: tunedTemporal.variables } },
  });
});
