import { nkeys } from 'nats';

const base64 = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');

function issue(signer: any, subject: any, nats: object, more: object = {}) {
  const claims = { iat: Math.floor(Date.now() / 1_000) - 60, iss: signer.getPublicKey(), sub: subject.getPublicKey() };
  const text = `${base64({ typ: 'JWT', alg: 'ed25519-nkey' })}.${base64({ ...claims, ...more, nats: { ...nats, version: 2 } })}`;
  return `${text}.${Buffer.from(signer.sign(Buffer.from(text))).toString('base64url')}`;
}

/** A NATS operator with one account: the server's configuration, and a maker of credentials files. */
export function makeOperator(limits: object = {}) {
  const [operator, account, system] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createAccount()];
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const accountJwt = issue(operator, account, { type: 'account', limits: { ...unlimited, conn: -1, ...limits } });
  const systemJwt = issue(operator, system, { type: 'account', limits: { ...unlimited, conn: -1 } });
  return {
    config: [
      `operator: ${issue(operator, operator, { type: 'operator' })}`,
      'resolver: MEMORY',
      `resolver_preload: { ${account.getPublicKey()}: ${accountJwt}, ${system.getPublicKey()}: ${systemJwt} }`,
      `system_account: ${system.getPublicKey()}`,
    ].join('\n'),
    creds(endMs?: number) {
      const user = nkeys.createUser();
      const jwt = issue(account, user, { type: 'user', ...unlimited }, { exp: endMs && Math.floor(endMs / 1_000) });
      const block = (label: string, text: string) => `-----BEGIN ${label}-----\n${text}\n------END ${label}------\n\n`;
      return block('NATS USER JWT', jwt) + block('USER NKEY SEED', Buffer.from(user.getSeed()).toString());
    },
  };
}
