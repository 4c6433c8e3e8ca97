import { createHash } from 'node:crypto';
import type { Tool } from '@modelcontextprotocol/client';
import { asConnectionError, closed, ConnectionError, pastLimit, type Stage } from '../connection-error.ts';
import { isDeeperThan, isObject, listOf, textOf } from '../json.ts';
import { LIMITS } from '../limits.ts';
import type { SavedTools } from '../ports.ts';
import { RPC_CODES } from '../protocol.ts';
import type { Redactor } from '../redactor.ts';
import { DEFAULTS, isRemote, type ServerEntry } from '../server-entry.ts';
import { toMs } from '../timing.ts';
import { mirroredParameters } from '../transport/routing-headers.ts';
import { type Era, Session, type SessionOptions } from './session.ts';

export interface Listing {
  offer: SavedTools;
  /** Tools that were left out, each with the reason. */
  skipped: string[];
}

export function connectTimeoutMs(entry: ServerEntry): number {
  return toMs(entry.connectTimeoutSeconds ?? DEFAULTS.connectTimeoutSeconds);
}

export function originOf(entry: ServerEntry): string {
  const place = isRemote(entry)
    ? entry.url
    : entry.transport === 'stdio'
      ? [entry.command, entry.args ?? []]
      : entry.app;
  return createHash('sha256').update(JSON.stringify(place)).digest('hex');
}

/** Connects and lists the tools within `connect_timeout`. After a failure nothing is left running. */
export async function discover(
  options: SessionOptions,
  signal?: AbortSignal,
  onHandshake?: (session: Session) => void,
): Promise<Listing & { session: Session }> {
  const { entry, redactor } = options;
  const timeoutMs = connectTimeoutMs(entry);
  let session: Session | undefined;
  let stage: Stage = 'handshake';
  let stopped: ConnectionError | undefined;
  const stop = (reason: ConnectionError): void => {
    stopped ??= reason;
    void session?.close(reason);
  };
  const open = async (era: Era): Promise<Session> => {
    if (stopped || signal?.aborted) throw stopped ?? closed();
    session = new Session(options);
    await session.open(era, timeoutMs * 2);
    return session;
  };
  const onAbort = (): void => stop(closed());
  signal?.addEventListener('abort', onAbort);
  const timer = setTimeout(() => stop(connectTimeout(timeoutMs, stage, session?.noise() ?? [])), timeoutMs);
  try {
    // Older programs may exit or hang on any first message but `initialize`, so a process is probed only if it refuses that.
    const opened = await open(entry.transport === 'http' ? 'auto' : 'legacy').catch(
      async (error: unknown) => {
        if (entry.transport !== 'stdio' || !session?.refusedHandshake) throw error;
        await session.close();
        return open('auto');
      },
    );
    stage = 'tools';
    onHandshake?.(opened);
    return { session: opened, ...(await listTools(opened, entry, redactor)) };
  } catch (error) {
    const failure = stopped ?? asConnectionError(error, stage, redactor.redact);
    await session?.close();
    throw failure.with({ outcome: 'not_run' });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
  }
}

export async function listTools(session: Session, entry: ServerEntry, redactor: Redactor): Promise<Listing> {
  const { capabilities } = session;
  const tools = new Map<string, Tool>();
  const skipped: string[] = [];
  const mirrorsHeaders = session.stateless && entry.transport === 'http';
  const cursors = new Set<string>();
  let cursor: string | undefined;
  let bytes = 0;
  // Some servers have tools without declaring them, so those are asked too, and may refuse.
  for (let page = 1; capabilities.tools || !session.stateless; page++) {
    if (page > LIMITS.pages) throw pastLimit(`more than ${LIMITS.pages} pages of tools`, 'tools');
    const { result, error } = await session.request(
      'tools/list',
      { cursor },
      { timeoutMs: connectTimeoutMs(entry) },
    );
    if (error && (error.code === RPC_CODES.methodNotFound || !capabilities.tools)) break;
    // An empty cursor is a cursor, though some servers mean the end by it.
    if (error && cursor === '') break;
    if (error) throw listingRefused(redactor.excerpt(error.message));
    const known = tools.size;
    for (const tool of listOf(result.tools)) {
      const fault = faultOf(tool, mirrorsHeaders);
      if (fault) skipped.push(redactor.excerpt(fault));
      else if (!tools.has((tool as Tool).name)) tools.set((tool as Tool).name, tool as Tool);
      if (tools.size + skipped.length > LIMITS.tools)
        throw pastLimit(`more than ${LIMITS.tools} tools`, 'tools');
      bytes += fault ? 0 : JSON.stringify(tool).length;
      if (bytes > LIMITS.frameBytes)
        throw pastLimit(`a tool list over ${LIMITS.frameBytes >> 20} MB`, 'tools');
    }
    cursor = textOf(result.nextCursor);
    // A server may keep its place itself, and give the same cursor for every page.
    if (cursor === undefined || (cursors.has(cursor) && tools.size === known)) break;
    cursors.add(cursor);
  }
  const declares = { resources: Boolean(capabilities.resources), prompts: Boolean(capabilities.prompts) };
  return { offer: { version: 1, origin: originOf(entry), tools: [...tools.values()], ...declares }, skipped };
}

function faultOf(tool: unknown, mirrorsHeaders: boolean): string | undefined {
  if (!isObject(tool) || typeof tool.name !== 'string' || tool.name === '')
    return 'A tool was left out: it has no name.';
  const leftOut = `${tool.name.slice(0, 64)} was left out`;
  if (tool.name.length > LIMITS.toolNameLength)
    return `${leftOut}: its name is over ${LIMITS.toolNameLength} characters.`;
  if (isDeeperThan(tool, LIMITS.schemaDepth))
    return `${leftOut}: its schema is over ${LIMITS.schemaDepth} levels deep.`;
  if (mirrorsHeaders && !mirroredParameters(tool.inputSchema))
    return `${leftOut}: its x-mcp-header marks are invalid.`;
  return undefined;
}

function listingRefused(reason: string): ConnectionError {
  return new ConnectionError({
    code: 'tool_list_failed',
    message: `The server would not list its tools: ${reason}`,
    fix: "Check the credential and the server's own log.",
    stage: 'tools',
  });
}

function connectTimeout(timeoutMs: number, stage: Stage, noise: string[]): ConnectionError {
  const missing = stage === 'tools' ? 'list its tools' : 'finish the handshake';
  return new ConnectionError({
    code: 'connect_timeout',
    message: [`Timed out connecting: the server did not ${missing} in ${timeoutMs / 1000} s.`, ...noise].join(
      '\n',
    ),
    fix: 'Check that it is running and speaks MCP. If it is only slow to start, give it more seconds to connect (in a file, connect_timeout).',
    stage,
  });
}
