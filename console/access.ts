import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';

/** The console acts with its operator's credentials, so no page but its own may use it. */

export const isLoopback = (host: string): boolean => /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);

const self = ["'self'"];
const none = ["'none'"];

/** The browser loads nothing from elsewhere, runs no script but the page's own, and lets no other page frame it. */
export const confinePage = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    imgSrc: self,
    fontSrc: self,
    connectSrc: self,
    baseUri: none,
    formAction: none,
    frameAncestors: none,
  },
  xFrameOptions: 'DENY',
  strictTransportSecurity: false,
});

export const refuseOthers: MiddlewareHandler = async (context, next) => {
  const { host = '', origin, 'sec-fetch-site': site = 'none' } = context.req.header();
  // A name that someone else's DNS points at loopback. The port is free, since a tunnel may have changed it.
  if (!isLoopback(host.replace(/:\d+$/, ''))) return context.text('The console answers only as localhost.', 403);
  // A link from elsewhere may open the page, which holds no data.
  const fromElsewhere = context.req.path.startsWith('/api/') && site !== 'none' && site !== 'same-origin';
  if (fromElsewhere || (origin !== undefined && origin !== `http://${host}`))
    return context.text('The console answers only its own page.', 403);
  return next();
};
