import { expect, it } from 'vitest';
import { credentialExpiries } from '../../clients/expiry.js';
import { Gauges } from '../../clients/gauges.js';
import { useFolder } from '../security/folder.js';
import { makeOperator } from '../security/operator.js';
import { certify, inDays, save } from '../security/pki.js';

const folder = await useFolder();
const file = (content: string) => save(folder.fresh(), 'file', content);
const [soon, later] = [inDays(2), inDays(90)];
const both = [later, soon].map((endMs) => certify('a', undefined, { endMs }).cert).join('');
const jwt = (claims: object) => `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;

it('finds the end of each kind: the first in a chain, and the last in a bundle of authorities', async () => {
  const settings = {
    natsCreds: file(makeOperator().creds(soon)),
    natsCert: file(both),
    natsCa: file(both),
    temporalCert: file(`\ufeff${both.replaceAll('\n', '\r\n')}`),
    temporalCa: file(both),
    temporalApiKeyFile: file(`${jwt({ exp: later / 1_000 })}\n`),
  };
  expect(await credentialExpiries(settings)).toEqual([
    { what: 'NATS user JWT', expiresAtMs: soon },
    { what: 'NATS client certificate', expiresAtMs: soon },
    { what: 'NATS certificate authority', expiresAtMs: later },
    { what: 'Temporal client certificate', expiresAtMs: soon },
    { what: 'Temporal certificate authority', expiresAtMs: later },
    { what: 'Temporal API key', expiresAtMs: later },
  ]);
  const gauges = new Gauges();
  gauges.credentialExpiry({ natsCreds: settings.natsCreds });
  expect(await gauges.registry.metrics()).toContain(
    `rollcall_credential_expiry_timestamp_seconds{credential="NATS user JWT"} ${soon / 1_000}\n`,
  );
});

it('leaves out what never expires or cannot be read', async () => {
  const files = { natsCreds: file(makeOperator().creds()), natsCert: file('junk'), natsCa: `${file('')}.gone` };
  for (const temporalApiKey of ['opaque', 'a.b.c', jwt({}), jwt({ exp: '1' }), jwt({ exp: 1e300 })])
    expect(await credentialExpiries({ ...files, temporalApiKey })).toEqual([]);
});
