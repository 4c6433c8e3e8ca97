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
const KNOWN_VERSIONS = [STATELESS_VERSION, ...SESSION_VERSIONS];
const LONGEST_PROBE_MS = 15_000;

/** Asks for the stateless protocol. Undefined means no. */
export async function probe(host: HandshakeHost): Promise<Agreement | undefined> {
  const envelope = {
    [META_KEYS.protocolVersion]: STATELESS_VERSION,
    [META_KEYS.clientInfo]: CLIENT_INFO,
    [META_KEYS.clientCapabilities]: host.capabilities,
  };
  let answer = await askToDiscover(host, envelope);
  // A refusal that lists our version can come from one old instance behind a balancer.
  if (answer?.error && versionsIn(answer).includes(STATELESS_VERSION))
    answer = await askToDiscover(host, envelope);
  const versions = versionsIn(answer);
  if (versions.length > 0 && !versions.some((version) => KNOWN_VERSIONS.includes(version)))
    throw noSharedVersion(host.redactor.excerpt(versions.join(', ')));
  const result = answer?.result;
  if (!result || !versions.includes(STATELESS_VERSION)) return undefined;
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
  if (!SESSION_VERSIONS.includes(version)) throw noSharedVersion(redactor.excerpt(version));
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

/** Those that a server says it speaks, whether it accepts or refuses the one that it was asked in. */
function versionsIn(answer: Answer | undefined): string[] {
  const { code, data } = answer?.error ?? {};
  const offered = code === RPC_CODES.unsupportedVersion && isObject(data) ? data.supported : undefined;
  return listOf(answer?.result?.supportedVersions ?? offered).flatMap((version) => textOf(version) ?? []);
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

function noSharedVersion(theirs: string): ConnectionError {
  return handshakeFailed(`the protocol version ${theirs} is not supported.`).with({
    fix: `Roost speaks ${KNOWN_VERSIONS.join(', ')}. Update whichever of the two is older.`,
  });
}

function handshakeFailed(reason: string): ConnectionError {
  return new ConnectionError({
    code: 'handshake_failed',
    message: `The MCP handshake failed: ${reason}`,
    fix: 'Check that this is an MCP server and that it is up to date, and look at its own log.',
    stage: 'handshake',
  });
}
