// An MCP server that does as little as one can: `echo-server.ts stdio`, or `echo-server.ts PORT [TOOLS [PEM_FILE]]`.
// It imports only Node's own modules, so that its text can run as a hosted stdio server.
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { createInterface } from 'node:readline';

interface Message {
  id?: number | string;
  method: string;
  params?: { protocolVersion?: string; arguments?: { text: string; pad?: number; filler?: string } };
}

/** Stands where a result's padding goes. */
const GAP = '<pad>';
const paddings = new Map<string, Buffer>();

const [port = 'stdio', toolCount = '1', pemFile] = process.argv.slice(2);
const tools = Array.from({ length: Number(toolCount) }, (_, index) => ({
  name: index === 0 ? 'echo' : `repeat_${index}`,
  description: 'Gives back its text, followed by `pad` dots.',
  inputSchema: { type: 'object', properties: { text: { type: 'string' }, pad: { type: 'integer' } } },
  annotations: { readOnlyHint: true },
}));

function resultOf({ method, params }: Message): object | undefined {
  if (method === 'tools/call') {
    const { text = '', pad = 0 } = params?.arguments ?? {};
    return { content: [{ type: 'text', text: pad > 0 ? text + GAP : text }] };
  }
  if (method === 'tools/list') return { tools };
  if (method !== 'initialize') return method === 'ping' ? {} : undefined;
  const serverInfo = { name: 'echo', version: '1' };
  return { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo };
}

/** The reply in parts. Padding is encoded once, or this server would be slower than what is measured. */
function answer(line: string): (string | Buffer)[] {
  const message = JSON.parse(line) as Message;
  if (message.id === undefined) return [''];
  const result = resultOf(message);
  const outcome = result ? { result } : { error: { code: -32_601, message: 'Method not found' } };
  const reply = `${JSON.stringify({ jsonrpc: '2.0', id: message.id, ...outcome })}\n`;
  const { pad, filler = '.' } = message.params?.arguments ?? {};
  if (!pad) return [reply];
  const key = `${pad} ${filler}`;
  const padding =
    paddings.get(key) ?? Buffer.from(JSON.stringify(filler.repeat(pad / filler.length)).slice(1, -1));
  paddings.set(key, padding);
  const at = reply.lastIndexOf(GAP);
  return [reply.slice(0, at), padding, reply.slice(at + GAP.length)];
}

const serve: RequestListener = (request, response) => {
  if (request.method !== 'POST') return void response.writeHead(405).end();
  let body = '';
  request.setEncoding('utf8').on('data', (chunk: string) => (body += chunk));
  request.on('end', () => {
    const parts = answer(body);
    response.statusCode = parts[0] ? 200 : 202;
    response.setHeader('content-type', 'application/json');
    if (parts.length > 1)
      response.setHeader(
        'content-length',
        parts.reduce((sum, part) => sum + Buffer.byteLength(part), 0),
      );
    for (const part of parts.slice(0, -1)) response.write(part);
    response.end(parts.at(-1));
  });
};

if (port === 'stdio') {
  createInterface(process.stdin).on('line', (line) => process.stdout.write(answer(line).join('')));
} else {
  const pem = pemFile && readFileSync(pemFile);
  (pem ? createTlsServer({ key: pem, cert: pem }, serve) : createServer(serve)).listen(
    Number(port),
    '127.0.0.1',
  );
}
