import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { times } from './measure.ts';

const PAGE = 100;

/** An MCP Registry of made-up servers. All have the word "common", and a hundred "rare". */
export async function startRegistry(count: number): Promise<{ url: string } & AsyncDisposable> {
  const record = (n: number): object => ({
    server: {
      name: `com.example/server-${n}`,
      version: '1.0.0',
      description: n % (count / 100) === 0 ? 'A common server, and a rare one.' : 'A common server.',
      remotes: [{ type: 'streamable-http', url: `https://example.com/${n}/mcp` }],
    },
    _meta: { 'io.modelcontextprotocol.registry/official': { status: 'active', isLatest: true } },
  });
  const server = createServer((request, response) => {
    const from = Number(new URLSearchParams(request.url?.split('?')[1]).get('cursor'));
    const metadata = { nextCursor: from + PAGE < count ? String(from + PAGE) : undefined };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ servers: times(PAGE, (index) => record(from + index)), metadata }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    [Symbol.asyncDispose]: () => Promise.resolve(server.close().closeAllConnections()),
  };
}
