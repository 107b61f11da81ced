import { expect, test } from 'vitest';
import { proxyFor } from '../../clients/proxy.js';

const route = (url: string, env: NodeJS.ProcessEnv) => proxyFor(new URL(url), env)?.href;

test('each scheme has its variable, in either case, and a bare address is an HTTP proxy', () => {
  const env = { https_proxy: 'secure.test:3128', HTTP_PROXY: 'socks5://plain.test:1080', http_proxy: 'unused.test' };
  expect(route('https://hub.test', env)).toBe('http://secure.test:3128/');
  expect(route('http://hub.test', env)).toBe('socks5://plain.test:1080');
  expect(route('https://hub.test', { HTTP_PROXY: 'plain.test', HTTPS_PROXY: '' })).toBeUndefined();
});

test.each([
  ['', ['localhost:7233', '127.0.0.1', '127.1.2.3', '[::1]'], ['hub.test', '192.0.2.1', '[2001:db8::1]']],
  ['*', ['hub.test', '192.0.2.1'], []],
  ['a.test, HUB.test,', ['hub.test', 'api.hub.test:6443'], ['myhub.test', 'test']],
  ['.hub.test,*.b.test', ['api.hub.test', 'a.b.test'], ['hub.test', 'b.test']],
  ['hub.test:443,192.0.2.1:6443', ['hub.test', '192.0.2.1:6443'], ['hub.test:6443', '192.0.2.1']],
  ['192.0.2.0/25,2001:db8::/64', ['192.0.2.127', '[2001:db8::5]'], ['192.0.2.128', '[2001:db8:1::5]']],
  ['2001:db8::1,[2001:db8::2]:443', ['[2001:db8::1]', '[2001:db8::2]'], ['[2001:db8::2]:6443']],
  ['2.1,192.0.2.0/99,192.0.2.0/,:443,/,.', [], ['192.0.2.1', 'hub.test']],
])('NO_PROXY=%j exempts %j, and not %j', (NO_PROXY, direct, proxied) => {
  const isDirect = (host: string) => !route(`https://${host}`, { HTTPS_PROXY: 'proxy.test', NO_PROXY });
  expect([...direct, ...proxied].filter(isDirect)).toEqual(direct);
});

test('a proxy that cannot be used is named without its password, and only where it would be used', () => {
  const env = { HTTPS_PROXY: 'ftp://user:s3cret@proxy.test' };
  expect(() => route('https://hub.test', env)).toThrow(/^HTTPS_PROXY must be [^3]*$/);
  expect(route('https://localhost', env)).toBeUndefined();
});
