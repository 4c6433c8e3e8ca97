import { z } from 'zod';
import {
  type ConnectionImport,
  NewConnection,
  type PastedServer,
  type ServerSettings,
} from '#contracts/connections';
import { invalid, RoostError } from '#errors';
import { readPastedBlock, type ResolvedEntry, resolveEntry, variablesFrom } from '#mcp-client';
import { checkName } from './connection-info.ts';
import type { ConnectionDraft } from './connection.service.ts';
import { checkCommand } from './stdio/commands.ts';

/** All that an entry can refer to. */
export interface SuppliedValues {
  variables?: Record<string, string>;
  /** Their text, by their paths as the entry writes them. */
  files?: Record<string, string>;
}

/** Hiding a folder or a host name would only shred results. */
const SECRET_NAME = /auth|token|secret|pass|key|credential|cookie|dsn/i;
const SECRET_VALUE = /^[\w+=~-]{16,}$/;

export function previewPasted(text: string): PastedServer[] {
  return readPastedBlock(text).map(({ name, entry, error, notes, variables, files }) => {
    try {
      if (error) throw error;
      checkName(name);
      if (entry.command) checkCommand(entry.command, []);
      if (entry.ssl_verify === false)
        throw invalid(
          'verification_required',
          'Certificate verification cannot be switched off here.',
          "Give the server's CA bundle as ssl_verify.",
        );
      return {
        name,
        problem: null,
        notes: entry.cwd ? [...notes, 'cwd is ignored: the server starts in its private folder.'] : notes,
        variables,
        files,
      };
    } catch (problem) {
      if (!(problem instanceof RoostError)) throw problem;
      return {
        name,
        problem: { code: problem.code, message: problem.message, fix: problem.fix },
        notes,
        variables: [],
        files: [],
      };
    }
  });
}

export function draftsFromPasted({
  text,
  names,
  trusted,
  botIds,
  ...supplied
}: ConnectionImport): Promise<ConnectionDraft[]> {
  const chosen = readPastedBlock(text).filter(({ name }) => names?.includes(name) ?? true);
  return Promise.all(
    chosen.map(async ({ name, entry, error }) => {
      if (error) throw error;
      return { ...(await draftFromEntry(name, entry, supplied)), trusted, botIds };
    }),
  );
}

/** From an entry in Hermes's spelling. Its variables and files come from `supplied` and from nowhere else. */
export async function draftFromEntry(
  name: string,
  written: unknown,
  supplied: SuppliedValues = {},
): Promise<ConnectionDraft> {
  const { variables = {}, files = {} } = supplied;
  const entry = await resolveEntry(name, written, {
    variable: variablesFrom(variables),
    file: variablesFrom(files),
  });
  if (entry.unsetVariables?.length) {
    throw invalid(
      'variable_missing',
      `${name} needs a value for ${entry.unsetVariables.join(', ')}.`,
      'Supply it.',
    );
  }
  const { enabled, tools, timeoutSeconds, connectTimeoutSeconds, keepaliveSeconds } = entry;
  const recycling = entry.transport === 'stdio' && {
    idleTimeoutSeconds: entry.idleTimeoutSeconds,
    maxLifetimeSeconds: entry.maxLifetimeSeconds,
  };
  const options = { tools, timeoutSeconds, connectTimeoutSeconds, keepaliveSeconds, ...recycling };
  // Through JSON, which drops what is unset.
  const parsed = NewConnection.safeParse(
    JSON.parse(JSON.stringify({ name, enabled, options, server: serverOf(entry) })),
  );
  if (!parsed.success)
    throw invalid(
      'invalid_entry',
      `${name} cannot be added. ${z.prettifyError(parsed.error)}`,
      'Correct the entry.',
    );
  const secrets = Object.entries(variables)
    .filter(
      ([key, value]) => entry.secrets?.includes(value) && (SECRET_NAME.test(key) || SECRET_VALUE.test(value)),
    )
    .map(([, value]) => value);
  return { ...parsed.data, secrets };
}

function serverOf(entry: ResolvedEntry): ServerSettings {
  if (entry.transport === 'stdio')
    return { command: entry.command, args: [...(entry.args ?? [])], env: entry.env };
  const { url, headers, skipPreflight, tls = {}, oauth } = entry;
  return {
    url,
    headers,
    skipPreflight,
    transport: entry.transport === 'sse' ? 'sse' : undefined,
    ca: tls.ca,
    clientCert: tls.cert,
    clientKey: tls.key,
    passphrase: tls.passphrase,
    oauth: oauth && {
      clientId: oauth.clientId,
      clientSecret: oauth.clientSecret,
      scope: oauth.scope,
      tokenEndpointAuthMethod: oauth.tokenEndpointAuthMethod,
    },
  };
}
