// The client that the conformance suite starts for each scenario: libs/mcp-client, with a person who approves every sign-in.
import { RoostError } from '#errors';
import {
  beginSignIn,
  finishSignIn,
  localNetwork,
  McpConnection,
  type McpTool,
  memoryTokenStore,
  OAuthCredentials,
  saveGrant,
} from '#mcp-client';

/** The suite's authorisation server only compares this address. Nothing fetches it. */
const CLIENT_METADATA_URL = 'https://conformance-test.local/client-metadata.json';
const MAX_SIGN_INS = 3;

interface ScenarioContext {
  client_id?: string;
  client_secret?: string;
  toolCalls?: { name: string; arguments: Record<string, unknown> }[];
}

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}') as ScenarioContext;
const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  clientMetadataUrl: CLIENT_METADATA_URL,
};
const entry = { transport: 'http', url: process.argv.at(-1) ?? '', oauth } as const;
const network = await localNetwork({});
const store = memoryTokenStore();
const credentials = new OAuthCredentials(entry, { network, store });
const connection = new McpConnection('subject', entry, { network, credentials }, { elicitation: true });
let signIns = 0;

async function signIn(): Promise<void> {
  const { authorizationUrl, pending } = await beginSignIn(entry, {
    network,
    redirectUri: 'http://127.0.0.1:3000/callback',
    previous: await store.read(),
    wwwAuthenticate: credentials.wwwAuthenticate,
  });
  const consent = await fetch(authorizationUrl, { redirect: 'manual' });
  const callback = new URL(consent.headers.get('location') ?? '');
  await saveGrant(store, await finishSignIn(pending, callback.searchParams, { network }));
}

async function signedIn<T>(work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof RoostError) || error.code !== 'sign_in_required' || signIns++ === MAX_SIGN_INS)
        throw error;
      await signIn();
    }
  }
}

function sampleArguments({ name, definition }: McpTool): Record<string, unknown> {
  // This tool wants another's schema back, to see that the client kept it whole.
  if (name === 'json_schema_echo')
    return { schema: connection.findTool('json_schema_2020_12_tool')?.definition.inputSchema };
  const samples: Record<string, unknown> = { number: 2, integer: 2, boolean: true, string: 'sample' };
  const properties = Object.entries(definition.inputSchema.properties ?? {}) as [string, { type?: string }][];
  return Object.fromEntries(properties.map(([name, { type = '' }]) => [name, samples[type]]));
}

try {
  await signedIn(async () => {
    await connection.refresh();
    if (connection.error) throw connection.error;
  });
  const calls =
    context.toolCalls ??
    connection.tools.map((tool) => ({ name: tool.name, arguments: sampleArguments(tool) }));
  for (const call of calls) {
    const onElicit = async (): Promise<{ action: 'accept'; content: Record<string, never> }> => ({
      action: 'accept',
      content: {},
    });
    await signedIn(() => connection.call(call.name, call.arguments, { onElicit })).catch((error: unknown) =>
      console.error(String(error)),
    );
  }
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
} finally {
  await connection.close();
}
