// Calls an echo tool as fast as it answers, checks every reply, and prints the calls per second.
// It is bundled into one file, so that the same program runs inside a bot's sandbox and outside.
import { Pool } from 'undici';

export interface Load {
  url: string;
  socketPath?: string;
  token?: string;
  ca?: string;
  inFlight: number;
  seconds: number;
  /** Bytes added to each result. */
  pad?: number;
}

const WARM_UP_MS = 400;

const load = JSON.parse(process.argv[2] ?? '') as Load;
const { origin, pathname } = new URL(load.url);
const pool = new Pool(origin, {
  connections: load.inFlight,
  socketPath: load.socketPath,
  connect: { ca: load.ca },
});
const headers: Record<string, string> = {
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
  ...(load.token && { authorization: `Bearer ${load.token}` }),
};
let lastId = 0;

async function post(message: object): Promise<string> {
  const body = JSON.stringify({ jsonrpc: '2.0', ...message });
  const reply = await pool.request({ path: pathname, method: 'POST', headers, body });
  const session = reply.headers['mcp-session-id'];
  if (typeof session === 'string') headers['mcp-session-id'] = session;
  return reply.body.text();
}

async function callFor(ms: number): Promise<number> {
  const [started, firstId] = [performance.now(), lastId];
  const caller = async (): Promise<void> => {
    while (performance.now() - started < ms) {
      const id = ++lastId;
      const text = `call ${id};`;
      const params = { name: 'echo', arguments: { text, pad: load.pad } };
      const reply = await post({ id, method: 'tools/call', params });
      if (!reply.includes(`"text":"${text}`)) throw new Error(`A wrong reply: ${reply.slice(0, 500)}`);
    }
  };
  await Promise.all(Array.from({ length: load.inFlight }, caller));
  return ((lastId - firstId) * 1000) / (performance.now() - started);
}

const protocolVersion = '2025-06-18';
const clientInfo = { name: 'load', version: '1' };
await post({ id: 0, method: 'initialize', params: { protocolVersion, capabilities: {}, clientInfo } });
headers['mcp-protocol-version'] = protocolVersion;
await post({ method: 'notifications/initialized' });
await callFor(WARM_UP_MS);
console.log(await callFor(load.seconds * 1000));
await pool.destroy();
