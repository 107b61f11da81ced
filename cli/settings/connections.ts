import { isWebSocket, type NatsServer, parseNatsUrl } from '../../clients/nats-url.js';
import { apiKeyPattern } from '../../clients/temporal-credentials.js';
import { custom, directory, file, flag, type SettingTable, text } from './types.js';

const serverPattern = /^(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?$/i;

function isServer(address: string): boolean {
  return serverPattern.test(address) && Number(/:(\d+)$/.exec(address)?.[1] ?? 1) <= 65_535;
}

const natsUrls = custom(
  'one or more of nats://HOST:PORT and tls://HOST:PORT, or of ws:// and wss:// URLs, with commas between',
  (urls) => {
    const servers = parseNatsUrl(urls);
    const fits = servers.some(isWebSocket)
      ? isWebSocket
      : ({ scheme, path }: NatsServer): boolean => ['nats', 'tls'].includes(scheme) && path.length <= 1;
    return servers.every((server) => fits(server) && isServer(server.address)) ? urls : undefined;
  },
);

/** These go by their own tools' variables. */
const serverSettings = {
  natsUrl: { type: natsUrls, variable: 'NATS_URL', help: 'The NATS servers.', default: 'nats://127.0.0.1:4222' },
  natsCreds: { type: file(), variable: 'NATS_CREDS', help: 'A NATS credentials file.' },
  natsNkey: { type: file(), variable: 'NATS_NKEY', help: "A file with a NATS user's NKey seed." },
  natsCa: { type: file(), variable: 'NATS_CA', help: "The authorities to trust for NATS, in place of the system's." },
  natsCert: { type: file(), variable: 'NATS_CERT', help: 'A client certificate for NATS.' },
  natsKey: { type: file(), variable: 'NATS_KEY', help: "That certificate's key." },
  natsTlsFirst: {
    type: flag(),
    help: "Begin TLS before the NATS server's greeting.",
    defaultHelp: 'if no greeting comes in 3s',
  },
  natsDomain: {
    type: text({ pattern: /^[^\s.*>]+$/, allowed: 'one word, without . * or >' }),
    help: 'The JetStream domain that holds the beat store, for a hub or a command on a leaf node.',
  },
  temporalAddress: {
    type: custom('HOST:PORT', (address) => (isServer(address) ? address : undefined)),
    variable: 'TEMPORAL_ADDRESS',
    help: "Temporal's frontend.",
    default: '127.0.0.1:7233',
  },
  temporalNamespace: {
    type: text(),
    variable: 'TEMPORAL_NAMESPACE',
    help: 'The Temporal namespace.',
    default: 'default',
  },
  temporalTls: {
    type: flag(),
    variable: 'TEMPORAL_TLS',
    help: 'Reach Temporal over TLS.',
    defaultHelp: 'on with a certificate, a server name or an API key',
  },
  temporalCa: {
    type: file(),
    variable: 'TEMPORAL_TLS_SERVER_CA_CERT_PATH',
    help: "The authorities to trust for Temporal, in place of the system's.",
  },
  temporalCert: { type: file(), variable: 'TEMPORAL_TLS_CLIENT_CERT_PATH', help: 'A client certificate for Temporal.' },
  temporalKey: { type: file(), variable: 'TEMPORAL_TLS_CLIENT_KEY_PATH', help: "That certificate's key." },
  temporalServerName: {
    type: text({ pattern: /^[\w.-]+$/, allowed: 'a host name' }),
    variable: 'TEMPORAL_TLS_SERVER_NAME',
    help: "The name in Temporal's certificate, if it is not the host in its address.",
  },
  temporalApiKey: {
    type: text({ pattern: apiKeyPattern, allowed: 'visible ASCII characters, with no spaces' }),
    variable: 'TEMPORAL_API_KEY',
    help: 'An API key for Temporal.',
    secret: true,
  },
  temporalApiKeyFile: { type: file(), help: 'A file with that key, which can be rotated.' },
  context: { type: text(), help: 'A context of the kubeconfig.', defaultHelp: 'its current-context' },
} satisfies SettingTable;

/** How to reach the servers. */
export const connectionSettings = {
  ...serverSettings,
  dataDir: {
    type: directory(),
    help: "An embedded hub's data directory. Its NATS and Temporal are used in place of any others.",
    replaces: Object.keys(serverSettings),
  },
  kubeconfig: {
    type: text(),
    variable: 'KUBECONFIG',
    help: 'A kubeconfig file.',
    defaultHelp: "the pod's service account, else ~/.kube/config",
  },
} satisfies SettingTable;

type Key = keyof typeof connectionSettings;

export const kubeKeys = ['kubeconfig', 'context'] as const satisfies Key[];
export const natsKeys = [
  'dataDir',
  'natsUrl',
  'natsCreds',
  'natsNkey',
  'natsCa',
  'natsCert',
  'natsKey',
  'natsTlsFirst',
  'natsDomain',
] as const satisfies Key[];
export const temporalKeys = [
  'dataDir',
  'temporalAddress',
  'temporalNamespace',
  'temporalTls',
  'temporalCa',
  'temporalCert',
  'temporalKey',
  'temporalServerName',
  'temporalApiKey',
  'temporalApiKeyFile',
] as const satisfies Key[];
