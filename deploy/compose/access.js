// Writes the API server's key, an admin's token and a kubeconfig into a folder, unless an earlier start did.
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { argv, chdir } from 'node:process';

chdir(argv[2]);
if (!existsSync('kubeconfig')) {
  const token = randomBytes(24).toString('hex');
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      {
        name: 'compose',
        cluster: { server: 'https://kubernetes:6443', 'certificate-authority': 'certs/apiserver.crt' },
      },
    ],
    users: [{ name: 'admin', user: { token } }],
    contexts: [{ name: 'compose', context: { cluster: 'compose', user: 'admin' } }],
    'current-context': 'compose',
  };
  writeFileSync('service-account.key', privateKey.export({ type: 'sec1', format: 'pem' }), { mode: 0o600 });
  writeFileSync('tokens.csv', `${token},admin,admin,system:masters\n`, { mode: 0o600 });
  writeFileSync('kubeconfig', JSON.stringify(kubeconfig));
}
