import type { CallToolResult } from '@modelcontextprotocol/client';
import { ConnectionError } from '../connection-error.ts';
import { isObject, type JsonObject, listOf, textOf } from '../json.ts';
import { RPC_CODES } from '../protocol.ts';
import type { Redactor } from '../redactor.ts';
import type { Callable } from '../tools/catalog.ts';
import { parameterHeaders } from '../transport/routing-headers.ts';
import type { RpcError } from '../transport/wire.ts';
import type { RequestOptions } from './requests.ts';
import type { Session } from './session.ts';

/** What servers answer when they no longer know a session, though each has ordinary meanings too. */
const MAYBE_FORGOTTEN = new Set([-32600, -32602, -32000, -32001, -32002]);
/** A header that does not match the tool's present schema, and a protocol version that is no longer served. */
const OUT_OF_DATE = new Set<number>([RPC_CODES.headerMismatch, RPC_CODES.unsupportedVersion]);
const CHECK_MS = 10_000;

/** One attempt at a call. A server's JSON-RPC error becomes an error result, as its tools' own errors are. */
export async function callTool(
  session: Session,
  { tool, wrapper, mirrored }: Callable,
  args: JsonObject,
  options: RequestOptions,
  redactor: Redactor,
): Promise<CallToolResult> {
  if (mirrored.length > 0 && session.stateless) options.headers = parameterHeaders(mirrored, args);
  const { result, error } = await (wrapper
    ? session.request(wrapper.method, wrapper.params(args), options)
    : session.request('tools/call', { name: tool.name, arguments: args }, options));
  if (error) {
    if (await isRefusedForSession(session, error)) throw sessionExpired(redactor.excerpt(error.message));
    return { isError: true, content: [{ type: 'text', text: redactor.redact(describe(error)) }] };
  }
  if (wrapper) return wrapper.present(result);
  if (!Array.isArray(result.content)) result.content = looseContent(result);
  if (result.isError === true) {
    for (const block of listOf(result.content)) {
      if (isObject(block) && typeof block.text === 'string') block.text = redactor.redact(block.text);
    }
  }
  return result as CallToolResult;
}

/** Keeps whatever a server sent in place of a list of blocks. */
function looseContent(result: JsonObject): unknown[] {
  const {
    content,
    structuredContent: _structured,
    isError: _failed,
    resultType: _type,
    _meta,
    ...rest
  } = result;
  return [content ?? [], Object.keys(rest).length > 0 ? rest : []].flat();
}

/** If a harmless request gets the very same error, it was about the session, and the tool was never reached. */
async function isRefusedForSession(session: Session, error: RpcError): Promise<boolean> {
  if (session.stateless) return OUT_OF_DATE.has(error.code);
  if (!MAYBE_FORGOTTEN.has(error.code)) return false;
  const check = await session.request('tools/list', {}, { timeoutMs: CHECK_MS }).catch(() => undefined);
  return check?.error?.code === error.code && check.error.message === error.message;
}

function describe({ code, message, data }: RpcError): string {
  const links =
    code === RPC_CODES.urlElicitationRequired && isObject(data)
      ? listOf(data.elicitations).filter(isObject)
      : [];
  const steps = links.map((link) => `${textOf(link.message) ?? 'Open'}: ${textOf(link.url) ?? ''}`);
  return [`The server answered with error ${code}: ${message}`, ...steps].join('\n');
}

function sessionExpired(reason: string): ConnectionError {
  return new ConnectionError({
    code: 'session_expired',
    message: `The server no longer accepts this session: ${reason}`,
    fix: 'Try again. If it goes on, check whether the server keeps restarting.',
    stage: 'handshake',
    endsSession: true,
  });
}
