import { expect, it } from 'vitest';
import { temporalConnectionOptions, type TemporalSettings } from '../../clients/temporal-credentials.js';
import { useFolder } from '../security/folder.js';
import { save } from '../security/pki.js';

const folder = await useFolder();
const optionsFor = (settings: Partial<TemporalSettings>) =>
  temporalConnectionOptions({ temporalAddress: 'host:7233', temporalNamespace: 'fleet', ...settings });

it('sends an API key over TLS unless told not to', () => {
  expect(optionsFor({}).tls).toBe(false);
  expect(optionsFor({ temporalTls: true }).tls).toBeTruthy();
  expect(optionsFor({ temporalApiKey: 'k' })).toMatchObject({ tls: {}, metadata: { 'temporal-namespace': 'fleet' } });
  expect(optionsFor({ temporalApiKey: 'k' }).tls).toBeTruthy();
  expect(optionsFor({ temporalApiKey: 'k', temporalTls: false }).tls).toBe(false);
});

it('refuses settings that contradict each other, and a file that holds more than a key', () => {
  const temporalApiKeyFile = save(folder.fresh(), 'key', 'one\ntwo\n');
  expect(() => optionsFor({ temporalTls: false, temporalServerName: 'a' })).toThrow('temporalTls is false');
  expect(() => optionsFor({ temporalApiKey: 'k', temporalApiKeyFile })).toThrow('both set');
  expect(() => optionsFor({ temporalApiKeyFile })).toThrow('must hold one key and nothing else');
});
