import { listen } from './mcp-servers.ts';

const OFFICIAL = 'io.modelcontextprotocol.registry/official';

export function registryRecord(name: string, server: object = {}, official: object = {}) {
  const remotes = [{ type: 'streamable-http', url: 'https://mcp.example.com/mcp' }];
  return {
    server: { name, version: '1.0.0', description: 'A server.', remotes, ...server },
    _meta: {
      [OFFICIAL]: { status: 'active', isLatest: true, updatedAt: '2025-01-01T00:00:00Z', ...official },
    },
  };
}

/** The MCP Registry's list of servers on loopback, as its API documents describe it. */
export async function startRegistry(records: any[] = []) {
  const keyOf = ({ server }) => `${server.name}:${server.version}`;
  const registry = {
    records,
    requests: [] as URLSearchParams[],
    /** The request with this number, counted from 1, gets a 503. */
    failAt: 0,
    /** Replaces the record of that version, dated now. */
    publish(name: string, server: object = {}, official: object = {}) {
      const record = registryRecord(name, server, { updatedAt: new Date().toISOString(), ...official });
      registry.records = [...registry.records.filter((each) => keyOf(each) !== keyOf(record)), record];
    },
  };
  let sorted: { of: unknown; all: { key: string; record: any }[] } | undefined;

  const listener = await listen((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url!, 'http://127.0.0.1');
    const limit = Number(query.get('limit') ?? 30);
    if (registry.requests.push(query) === registry.failAt) return response.writeHead(503).end();
    if (pathname !== '/v0.1/servers' || limit > 100) return response.writeHead(422).end();
    if (sorted?.of !== registry.records) {
      const all = registry.records.map((record) => ({ key: keyOf(record), record }));
      sorted = { of: registry.records, all: all.sort((a, b) => (a.key < b.key ? -1 : 1)) };
    }
    const [since, cursor, onlyLatest] = [
      query.get('updated_since'),
      query.get('cursor') ?? '',
      query.get('version') === 'latest',
    ];
    const page = sorted.all
      .values()
      .filter(({ key }) => key > cursor)
      .filter(({ record }) => {
        const { status, isLatest, updatedAt } = record['_meta'][OFFICIAL];
        return (
          (isLatest || !onlyLatest) &&
          (since ? Date.parse(updatedAt) > Date.parse(since) : status !== 'deleted')
        );
      })
      .take(limit)
      .toArray();
    const metadata = { count: page.length, nextCursor: page.length === limit ? page.at(-1)!.key : undefined };
    return response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ servers: page.map(({ record }) => record), metadata }));
  });
  return Object.assign(registry, { url: listener.origin, close: () => listener.close() });
}
