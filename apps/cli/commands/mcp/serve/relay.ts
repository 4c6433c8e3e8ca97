import { createParser } from 'eventsource-parser';
import { messageOf } from '#errors';

interface Message {
  id?: string | number | null;
  method?: string;
  params?: { name?: unknown; requestId?: unknown; _meta?: Record<string, unknown> };
  result?: { protocolVersion?: string };
  error?: unknown;
}

interface Call {
  method: string | undefined;
  stopper: AbortController;
  done: Promise<void>;
}

const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';
const PARSE_ERROR = -32_700;
const INTERNAL_ERROR = -32_603;

/** Carries lines of JSON-RPC to a bot's server and back. It loads no MCP library, which is what makes it start fast. */
export class Relay {
  private readonly calls = new Map<unknown, Call>();
  /** What the 2025 handshake settled. */
  private readonly sessionHeaders: Record<string, string> = {};

  constructor(
    private readonly url: URL,
    private readonly token: string,
    private readonly write: (line: string) => void,
    private readonly log: (text: string) => void,
  ) {}

  /** Resolves when the next line may be taken. */
  async take(line: string): Promise<void> {
    const message = parse(line);
    if (!message) return this.fail(null, PARSE_ERROR, 'That line is not a JSON-RPC message.');
    const { id, method, params } = message;
    this.log(`> ${method ?? 'answer'} ${typeof params?.name === 'string' ? params.name : ''}`);
    // Leaving a request cancels it, in both eras of the protocol.
    if (method === 'notifications/cancelled') return this.calls.get(params?.requestId)?.stopper.abort();
    if (method === 'notifications/initialized') return;

    const isRequest = method !== undefined && id !== undefined;
    const key = isRequest ? id : Symbol();
    const stopper = new AbortController();
    const done: Promise<void> = this.post(message, line, stopper.signal)
      .catch((error: unknown) => {
        if (stopper.signal.aborted) return;
        this.log(`! ${messageOf(error)}`);
        if (isRequest) this.fail(id, INTERNAL_ERROR, messageOf(error));
      })
      .finally(() => this.calls.get(key)?.done === done && this.calls.delete(key));
    this.calls.set(key, { method, stopper, done });
    if (method === 'initialize') await done;
  }

  /** Lets the requests of a piped script end. */
  async finish(): Promise<void> {
    for (const { method, stopper } of this.calls.values())
      if (method === 'subscriptions/listen') stopper.abort();
    await Promise.all([...this.calls.values()].map(({ done }) => done));
  }

  private async post(message: Message, body: string, signal: AbortSignal): Promise<void> {
    let owed = message.method !== undefined && message.id !== undefined;
    const lost = (cause?: unknown): never => {
      const outcome =
        message.method === 'tools/call'
          ? ' The call may or may not have run: check before you repeat it.'
          : '';
      throw new Error(`Roost at ${this.url.origin} did not answer.${outcome}`, { cause });
    };
    const pass = (reply: Message): void => {
      if (reply.method === undefined && reply.id === message.id) owed = false;
      const version = message.method === 'initialize' && reply.result?.protocolVersion;
      if (version) this.sessionHeaders['mcp-protocol-version'] = version;
      this.log(`< ${reply.method ?? `${reply.error ? 'error' : 'result'} of ${message.method}`}`);
      this.write(JSON.stringify(reply));
    };

    const response = await fetch(this.url, {
      method: 'POST',
      headers: this.headersFor(message),
      body,
      signal,
    }).catch(lost);
    const session = response.headers.get('mcp-session-id');
    if (session) this.sessionHeaders['mcp-session-id'] = session;
    if (response.headers.get('content-type')?.startsWith('text/event-stream')) {
      await readStream(response, (data) => data && pass(JSON.parse(data) as Message)).catch(lost);
    } else {
      const reply = parse(await response.text().catch(lost)) as
        | (Message & { message?: string; fix?: string })
        | undefined;
      if (owed && (reply?.result || reply?.error)) pass({ ...reply, id: message.id });
      else if (response.status === 401)
        throw new Error("This client's access was revoked, or its login has ended.");
      else if (!response.ok)
        throw new Error(reply?.fix ? `${reply.message} ${reply.fix}` : `Roost answered ${response.status}.`);
    }
    if (owed) lost();
  }

  private headersFor({ method, params }: Message): Record<string, string> {
    const version = params?._meta?.[VERSION_KEY];
    const name = params?.name;
    return {
      authorization: `Bearer ${this.token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(typeof version === 'string' && method
        ? {
            'mcp-protocol-version': version,
            'mcp-method': method,
            ...(typeof name === 'string' && { 'mcp-name': headerValue(name) }),
          }
        : this.sessionHeaders),
    };
  }

  private fail(id: Message['id'], code: number, message: string): void {
    this.write(JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } }));
  }
}

function parse(text: string): Message | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return value && typeof value === 'object' && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function headerValue(text: string): string {
  return /^[\w.-]+$/.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

async function readStream({ body }: Response, onData: (data: string) => void): Promise<void> {
  const parser = createParser({ onEvent: ({ data }) => onData(data) });
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) parser.feed(text);
}
