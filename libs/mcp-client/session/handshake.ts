import type { ClientCapabilities, ServerCapabilities } from '@modelcontextprotocol/client';
import { ConnectionError } from '../connection-error.ts';
import { isObject, type JsonObject, listOf, textOf } from '../json.ts';
import type { Redactor } from '../redactor.ts';
import { META_KEYS, RPC_CODES, SESSION_VERSIONS, STATELESS_VERSION } from '../protocol.ts';
import type { Wire } from '../transport/wire.ts';
import type { Answer } from './requests.ts';

export interface ServerInfo {
  name: string | undefined;
  version: string | undefined;
  protocolVersion: string;
  instructions: string | undefined;
}

export interface Agreement {
  server: ServerInfo;
  capabilities: ServerCapabilities;
  /** What every request of the stateless protocol carries. */
  envelope?: JsonObject;
}

export interface HandshakeHost {
  wire: Wire;
  redactor: Redactor;
  capabilities: ClientCapabilities;
  timeoutMs: number;
  ask(method: string, params: JsonObject, timeoutMs: number): Promise<Answer>;
  /** The server answered `initialize` with a JSON-RPC error. */
  onRefused(): void;
}

const CLIENT_INFO = { name: 'roost', title: 'Roost', version: '0.1.0' };
const LONGEST_PROBE_MS = 15_000;

/** Asks for the stateless protocol. Undefined means no. */
export async function probe(host: HandshakeHost): Promise<Agreement | undefined> {
  const envelope = {
    [META_KEYS.protocolVersion]: STATELESS_VERSION,
    [META_KEYS.clientInfo]: CLIENT_INFO,
    [META_KEYS.clientCapabilities]: host.capabilities,
  };
  let answer = await askToDiscover(host, envelope);
  const { code, data } = answer?.error ?? {};
  // A refusal that lists our version can come from one old instance behind a balancer.
  if (code === RPC_CODES.unsupportedVersion && isObject(data) && listsOurs(data.supported))
    answer = await askToDiscover(host, envelope);
  const { result } = answer ?? {};
  if (!result || !listsOurs(result.supportedVersions)) return undefined;
  host.wire.setProtocolVersion?.(STATELESS_VERSION);
  const serverInfo = isObject(result._meta) ? result._meta[META_KEYS.serverInfo] : undefined;
  return { ...agreement(STATELESS_VERSION, { ...result, serverInfo }), envelope };
}

export async function initialize(host: HandshakeHost): Promise<Agreement> {
  const { wire, redactor, capabilities } = host;
  const params = { protocolVersion: SESSION_VERSIONS[0], capabilities, clientInfo: CLIENT_INFO };
  const { result, error } = await host.ask('initialize', params, host.timeoutMs);
  if (error) {
    host.onRefused();
    throw handshakeFailed(redactor.excerpt(error.message));
  }
  const version = textOf(result.protocolVersion);
  if (version === undefined) throw handshakeFailed('its answer names no protocol version.');
  if (!SESSION_VERSIONS.includes(version))
    throw handshakeFailed(`the protocol version ${redactor.excerpt(version)} is not supported.`);
  wire.setProtocolVersion?.(version);
  await wire.send({ jsonrpc: '2.0', method: 'notifications/initialized' }, {});
  return agreement(version, result);
}

/** Older servers meet an unknown request with any status, a broken stream or silence. All of it means "no". */
async function askToDiscover(host: HandshakeHost, _meta: JsonObject): Promise<Answer | undefined> {
  for (;;) {
    try {
      return await host.ask('server/discover', { _meta }, Math.min(host.timeoutMs / 2, LONGEST_PROBE_MS));
    } catch (error) {
      if (!(error instanceof ConnectionError)) throw error;
      const heard = error.status !== undefined || error.outcome === 'unknown';
      // Silence says nothing about a server that has not been reached yet.
      if (!heard && error.code === 'call_timeout') continue;
      if (!heard || error.stage === 'sign-in' || error.stage === 'tls' || error.kind === 'too_large')
        throw error;
      return undefined;
    }
  }
}

function listsOurs(versions: unknown): boolean {
  return listOf(versions).includes(STATELESS_VERSION);
}

function agreement(
  protocolVersion: string,
  { serverInfo, capabilities, instructions }: JsonObject,
): Agreement {
  const { name, version } = isObject(serverInfo) ? serverInfo : ({} as JsonObject);
  return {
    server: {
      name: textOf(name),
      version: textOf(version),
      protocolVersion,
      instructions: textOf(instructions),
    },
    capabilities: isObject(capabilities) ? capabilities : {},
  };
}

function handshakeFailed(reason: string): ConnectionError {
  return new ConnectionError({
    code: 'handshake_failed',
    message: `The MCP handshake failed: ${reason}`,
    fix: 'Check that this is an MCP server and that it is up to date, and look at its own log.',
    stage: 'handshake',
  });
}
