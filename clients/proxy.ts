import type { Agent } from 'node:http';
import type { RequestOptions } from 'node:https';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Misconfigured } from './waiting.js';

/** HTTPS_PROXY, HTTP_PROXY and NO_PROXY, read as Go programs such as kubectl read them. */

const neverProxied = ['localhost', '127.0.0.0/8', '::1'];

export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

/** The proxy that the environment names for this URL, if any. */
export function proxyFor(url: URL, env = process.env): URL | undefined {
  const secure = url.protocol === 'https:';
  const variable = secure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const read = (name: string): string => (env[name] || env[name.toLowerCase()] || '').trim();
  if (!read(variable)) return undefined;

  const port = url.port || (secure ? '443' : '80');
  const exempt = [...neverProxied, ...read('NO_PROXY').toLowerCase().split(',')];
  return exempt.some((entry) => covers(entry.trim(), hostOf(url), port))
    ? undefined
    : parseProxy(variable, read(variable));
}

/** Whether an entry of NO_PROXY covers a host. One that makes no sense covers nothing. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, written = entry, onlyPort = port] = /^(\[.*\]|[^:]*)(?::(\d+))?$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  const name = written.replace(/^\[|\]$|^\*(?=\.)/g, '');
  if (isIP(host)) return isInRange(host, name);
  return name !== '' && (name.startsWith('.') ? host : `.${host}`).endsWith(name.replace(/^\.?/, '.'));
}

function isInRange(address: string, range: string): boolean {
  const [network = '', prefix] = range.split('/');
  if (isIP(network) !== isIP(address)) return false;
  const [family, length] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  if (prefix !== undefined && !(/^\d+$/.test(prefix) && Number(prefix) <= length)) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(prefix ?? length), family);
  return list.check(address, family);
}

/** No error quotes the URL, which may hold a password. */
export function parseProxy(origin: string, text: string): URL {
  const proxy = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (proxy && /^(https?|socks5h?):$/.test(proxy.protocol)) return proxy;
  throw new Misconfigured(`${origin} must be an http://, https:// or socks5:// URL, and is not`);
}

/** What a request to `url` needs to go through a proxy. The libraries are loaded only for that. */
export async function throughProxy(
  url: URL,
  proxy: URL,
  { keepAlive = false, serverName = hostOf(url), lookup = undefined as LookupFunction | undefined } = {},
): Promise<Pick<RequestOptions, 'checkServerIdentity'> & { agent: Agent }> {
  const options = { keepAlive, noDelay: true, lookup };
  const agent = proxy.protocol.startsWith('socks')
    ? // With socks5h the proxy looks the name up, as it does for kubectl.
      new (await import('socks-proxy-agent')).SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), options)
    : url.protocol === 'https:'
      ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options)
      : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
  // In a tunnel, Node would check the certificate of a server named by IP address against the proxy's name.
  return { agent, checkServerIdentity: (_, certificate) => checkServerIdentity(serverName, certificate) };
}
