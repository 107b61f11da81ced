import { custom, file, type SettingTable, text } from './types.js';

const serverPattern = /^(\[[\da-f:]+\]|[\w.-]+)(:\d{1,5})?$/i;

function isServer(address: string): boolean {
  return serverPattern.test(address) && Number(/:(\d+)$/.exec(address)?.[1] ?? 1) <= 65_535;
}

const natsUrls = custom('one or more of nats://HOST:PORT or tls://HOST:PORT, with commas between', (urls) =>
  urls.split(',').every((url) => isServer(url.trim().replace(/^((nats|tls):\/\/)?([^/]*@)?|\/$/g, '')))
    ? urls
    : undefined,
);

/** How to reach the servers. These go by their own tools' variables. */
export const connectionSettings = {
  natsUrl: { type: natsUrls, variable: 'NATS_URL', help: 'The NATS servers.', default: 'nats://127.0.0.1:4222' },
  natsCreds: { type: file(), variable: 'NATS_CREDS', help: 'A NATS credentials file.' },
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
  kubeconfig: {
    type: text(),
    variable: 'KUBECONFIG',
    help: 'A kubeconfig file.',
    defaultHelp: "the pod's service account, else ~/.kube/config",
  },
} satisfies SettingTable;

type Key = keyof typeof connectionSettings;

export const natsKeys = ['natsUrl', 'natsCreds'] as const satisfies Key[];
export const temporalKeys = ['temporalAddress', 'temporalNamespace'] as const satisfies Key[];
