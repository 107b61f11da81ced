/** Where the hub may send a question. A member can often edit its own object, so its address is not trusted. */

/** The `/livez` of an API server's URL, or why it may not be asked. */
export function livezOf(address: string): URL | { refused: string } {
  if (address.length > 300 || !URL.canParse(address)) return { refused: 'it is not a URL' };
  const url = new URL(address);
  if (url.protocol !== 'https:') return { refused: 'it must begin with https://' };
  if (url.username || url.password) return { refused: 'it must hold no user or password' };
  if (url.pathname !== '/' || url.search || url.hash) return { refused: 'it must have no path' };
  if (!mayConnectTo(url.hostname)) return { refused: 'it is a link-local, multicast or unspecified address' };
  return new URL('/livez', url);
}

/** Clouds serve their metadata on link-local addresses, and on these. */
const metadataHosts = ['100.100.100.200', '[fd00:ec2::254]', '[fd20:ce::254]'];

/** For a URL's host, and again for each address that its name resolves to. Loopback and private ones are fine. */
export function mayConnectTo(host: string): boolean {
  const bracketed = host.includes(':') && !host.startsWith('[') ? `[${host}]` : host;
  if (!URL.canParse(`https://${bracketed}`)) return false;
  // The URL parser writes each address in one way.
  const { hostname } = new URL(`https://${bracketed}`);
  if (metadataHosts.includes(hostname)) return false;

  const embedded = /^\[(?:::ffff:|::|64:ff9b::)([0-9a-f]{1,4}):([0-9a-f]{1,4})\]$/.exec(hostname);
  if (embedded) {
    const halves = embedded.slice(1).map((half) => parseInt(half, 16));
    return mayConnectTo(halves.flatMap((half) => [half >> 8, half & 255]).join('.'));
  }
  if (hostname.startsWith('[')) return !/^\[(::\]|fe[89ab][0-9a-f]:|ff[0-9a-f]{2}:)/.test(hostname);
  const [first, second] = /^\d+\.\d+\.\d+\.\d+$/.test(hostname) ? hostname.split('.').map(Number) : [];
  return first === undefined || !(first === 0 || first >= 224 || (first === 169 && second === 254));
}
