// A Roost for the manual's examples, with a stand-in on loopback for each address that they name.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createTestCa } from '../certificates.ts';
import { startGoogleEmulator } from '../google-emulator.ts';
import { listen, startMcpServer } from '../mcp-servers.ts';
import { startNpmRegistry } from '../npm-registry.ts';
import { HOME_TOKEN, startToolStandIns } from '../tool-stand-ins.ts';
import { startWorld } from '../world.ts';

const FILESYSTEM = '@modelcontextprotocol/server-filesystem';

export const TOKEN = HOME_TOKEN;
export const WALLED = `--import=${new URL('../walled-network.ts', import.meta.url).href}`;

export async function startStage() {
  const authority = await createTestCa();
  const tls = await authority.issue();
  const [mcp, tools, google, registry, provider] = await Promise.all([
    startMcpServer({
      token: TOKEN,
      tools: [{ name: 'list_issues', annotations: { readOnlyHint: true } }, { name: 'delete_issue' }],
    }),
    startToolStandIns(),
    startGoogleEmulator(),
    startNpmRegistry({ [FILESYSTEM]: `node_modules/${FILESYSTEM}/dist/index.js` }),
    listen(
      ({ headers }, response) =>
        response
          .setHeader('content-type', 'application/json')
          .end(JSON.stringify({ issuer: `https://${headers.host}` })),
      { tls },
    ),
  ]);
  const folder = mkdtempSync(join(tmpdir(), 'roost-manual-'));
  writeFileSync(join(folder, 'ca.pem'), authority.cert);
  const world = await startWorld({
    env: {
      NODE_OPTIONS: WALLED,
      ROOST_CA_FILE: join(folder, 'ca.pem'),
      ROOST_GOOGLE_URL: google.url,
      ROOST_PRIVATE_HOSTS: [mcp.url, tools.urlOf('home'), google.url].map((url) => new URL(url).host).join(),
    },
  });
  // The set-up link works only until there is an operator, and some readers are made one.
  await world.operator();
  return {
    world,
    google,
    mcp,
    registry,
    folder,
    addresses: {
      'http://127.0.0.1:4600': world.url,
      'https://roost.example.com': world.url,
      'https://models.example.com/v1': world.model.url,
      'https://mcp.example.com': mcp.origin,
      'https://crm.example.com': mcp.origin,
      'https://n8n.example.com': mcp.origin,
      'https://login.example.com': provider.origin,
      'https://search.example.com': tools.urlOf('searxng'),
      'https://home.example.com': tools.urlOf('home'),
    },
    async close() {
      await Promise.all([world, mcp, tools, google, registry, provider].map((part) => part.close()));
      rmSync(folder, { recursive: true });
    },
  };
}

export type Stage = Awaited<ReturnType<typeof startStage>>;
