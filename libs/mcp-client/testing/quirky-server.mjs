// A stdio server whose arguments name its faults.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const has = (quirk) => process.argv.includes(quirk);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\r\n`);
const appears = async (path) => {
  while (!existsSync(path)) await sleep(10);
};

if (has('crash')) {
  console.error(`Cannot sign in with ${process.env.API_KEY}`);
  process.exit(3);
}
if (has('banner')) process.stdout.write('Starting up...\n{"level":"info"}\n\nready> ');
if (has('stubborn')) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
}
if (process.env.START_WHEN) await appears(process.env.START_WHEN);

let deaf = false;
const tools = {
  pid: () => process.pid,
  env: () => process.env,
  exit: () => process.exit(1),
  deafen: () => (deaf = true),
  grandchild: () => spawn('sleep', ['600'], { stdio: 'inherit' }).pid,
  flood: () => new Promise(() => process.stdout.write('x'.repeat(33 << 20))),
  pester: () => new Promise(() => Array.from({ length: 20_000 }, (_, id) => send({ id, method: 'ping' }))),
  async wait({ path }) {
    deaf = true;
    await appears(path);
    deaf = false;
    return process.pid;
  },
};

async function answer({ method, params }) {
  if (method === 'initialize') {
    return {
      protocolVersion: '2025-03-26',
      capabilities: { tools: {} },
      serverInfo: { name: 'quirky', version: '1' },
    };
  }
  if (method === 'tools/list')
    return { tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: 'object' } })) };
  if (method === 'ping') return {};
  // Like some real servers, it dies of any request that it does not know.
  if (method !== 'tools/call') process.exit(2);
  return { content: [{ type: 'text', text: JSON.stringify(await tools[params.name](params.arguments)) }] };
}

createInterface({ input: process.stdin }).on('line', (line) => {
  const message = JSON.parse(line);
  if (message.method && message.id !== undefined && !deaf)
    void answer(message).then((result) => send({ id: message.id, result }));
});
