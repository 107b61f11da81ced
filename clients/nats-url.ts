import { unescape } from 'node:querystring';

export interface NatsServer {
  /** Without its user and password, so fit for a log. */
  url: string;
  scheme: string;
  /** HOST or HOST:PORT. */
  address: string;
  path: string;
  /** A user and a password, or a token alone. */
  userInfo?: string[];
}

/** Reads URLs with commas between. A password may hold `/`, `,`, `:` and `@` as they are, or percent-encoded. */
export function parseNatsUrl(natsUrl: string): NatsServer[] {
  return natsUrl.split(/,(?=\s*\w+:\/\/)/).flatMap((urls) => {
    // Up to the first @, a comma is part of the password.
    const at = urls.indexOf('@') + 1;
    const [first = '', ...more] = urls.slice(at).split(',');
    return [urls.slice(0, at) + first, ...more].map((url) => parseServer(url.trim()));
  });
}

function parseServer(text: string): NatsServer {
  const [, scheme, userInfo, address = '', path = ''] = /^(?:(\w+):\/\/)?(?:(.*)@)?([^/]*)(.*)$/s.exec(text) ?? [];
  const [user = '', ...password] = userInfo?.split(':').map((part) => unescape(part)) ?? [];
  return {
    url: `${scheme ? `${scheme}://` : ''}${address}${path}`,
    scheme: scheme ?? 'nats',
    address,
    path,
    userInfo: userInfo === undefined ? undefined : password.length > 0 ? [user, password.join(':')] : [user],
  };
}

export const isWebSocket = ({ scheme }: NatsServer): boolean => scheme === 'ws' || scheme === 'wss';
