import { text } from 'node:stream/consumers';
import { listen } from './mcp-servers.ts';

/** One loopback server that answers for every host of a world started with its `env`. The world logs each look-up. */
export async function startStandInInternet(pages: Record<string, string | Buffer> = {}) {
  const requests: { host: string; body: string }[] = [];
  const server = await listen(async (request, response) => {
    requests.push({ host: request.headers.host!, body: await text(request) });
    const page = pages[request.headers.host! + request.url!];
    if (page) return void response.end(page);
    const location = /^\/go\?to=(.+)/.exec(request.url!)?.[1];
    if (location) return void response.writeHead(302, { location }).end();
    response.setHeader('content-type', 'text/plain').write(`Hello from ${request.headers.host}`);
    if (request.url !== '/endless') response.end();
  });
  return {
    ...server,
    requests,
    env: {
      NODE_OPTIONS: `--import=${new URL('stand-in-internet-preload.mjs', import.meta.url).href}`,
      STAND_IN_INTERNET_PORT: String(server.port),
    },
  };
}
