import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'rolldown';
import { fileBody } from '#api-client';
import { HELPER_PORT, HELPER_URL } from '#hermes';
import { runInstaller } from '#toolchain';
import { connect, createBot } from '../bots.ts';
import { start } from '../child.ts';
import { echoScript, startEcho } from '../echo.ts';
import { type Figure, timesMore } from '../figure.ts';
import type { Installation } from '../installation.ts';
import { interleave } from '../measure.ts';
import { startFastMcp, startSupergateway } from '../peers/gateways.ts';
import { AGENT_PREFIX } from '../peers/hermes.ts';
import type { Load } from '../programs/load.ts';
import { inTerminal } from '../turn.ts';

const USUAL = { inFlight: 16, seconds: 1.5 };
const ROUNDS = { rounds: 5 };
const HELPER_SOCKET = `/run/bridges/${HELPER_PORT}.sock`;
const UNIT = 'calls/s';

type Rate = (load: Partial<Load>) => () => Promise<number>;

function rateIn(output: string): number {
  if (!Number(output)) throw new Error(`The load failed:\n${output}`);
  return Number(output);
}

/** The load generator on this machine, and in the terminal of a bot that has the connection. */
async function loaders(
  roost: Installation,
  name: string,
  server: Parameters<typeof connect>[2],
): Promise<{ outside: Rate; inside: Rate } & AsyncDisposable> {
  const file = join(roost.folder, 'load.mjs');
  await build({
    input: join(import.meta.dirname, '../programs/load.ts'),
    platform: 'node',
    output: { file },
  });
  const bot = await createBot(roost, [await connect(roost, name, server)]);
  await roost.api.PUT('/api/workspaces/{workspaceId}/bots/{botId}/files/content', {
    params: { path: { workspaceId: roost.workspaceId, botId: bot.id }, query: { path: 'work/load.mjs' } },
    ...fileBody(new Blob([await readFile(file)])),
  });
  return {
    outside: (load) => async () => {
      const child = start([join(AGENT_PREFIX, 'bin/node'), file, JSON.stringify({ ...USUAL, ...load })]);
      await child.exited;
      return rateIn(child.output());
    },
    inside: (load) => async () => {
      const settings = { ...USUAL, url: `${HELPER_URL}/mcp/${name}`, socketPath: HELPER_SOCKET, ...load };
      return rateIn(await inTerminal(bot.send, `node load.mjs '${JSON.stringify(settings)}'`));
    },
    async [Symbol.asyncDispose]() {
      await bot.sleep();
      bot[Symbol.dispose]();
    },
  };
}

export async function http(roost: Installation): Promise<Figure[]> {
  const token = crypto.randomUUID();
  await using echo = await startEcho();
  await using proxy = await startFastMcp(echo.url, token);
  await using load = await loaders(roost, 'web', { url: echo.url });
  const { ours, bridged, fastMcp, direct } = await interleave(ROUNDS, {
    ours: load.inside({}),
    bridged: load.inside({ socketPath: undefined }),
    fastMcp: load.outside({ url: proxy.url, token }),
    direct: load.outside({ url: echo.url }),
  });
  const work = 'Read-only tool calls, HTTP server';
  const peer = { name: "FastMCP's proxy", value: fastMcp };
  return [
    { work, unit: UNIT, ours, peer, target: timesMore(15) },
    {
      work: 'The same calls, beside no proxy',
      unit: UNIT,
      ours,
      peer: { name: 'No proxy', value: direct },
      target: timesMore(0.3),
    },
    { work: "The same calls, through the sandbox's port bridge too", unit: UNIT, ours: bridged, peer },
  ];
}

export async function stdio(roost: Installation): Promise<Figure[]> {
  const script = join(roost.folder, 'echo.mjs');
  await writeFile(script, echoScript());
  await using gateway = await startSupergateway(`${process.execPath} ${script}`);
  await using load = await loaders(roost, 'piped', {
    command: 'node',
    args: ['--input-type=module', '-e', echoScript()],
  });
  const rates = await interleave(ROUNDS, { ours: load.inside({}), peer: load.outside({ url: gateway.url }) });
  const peer = { name: 'supergateway', value: rates.peer };
  return [
    { work: 'Read-only tool calls, stdio server', unit: UNIT, ours: rates.ours, peer, target: timesMore(2) },
  ];
}

export async function largeResults(roost: Installation): Promise<Figure[]> {
  await using echo = await startEcho();
  await using proxy = await startFastMcp(echo.url, 'token');
  await using load = await loaders(roost, 'large', { url: echo.url });
  const large = { pad: 2 ** 20, inFlight: 4 };
  const { ours, fastMcp, direct } = await interleave(ROUNDS, {
    ours: load.inside(large),
    direct: load.outside({ ...large, url: echo.url }),
    fastMcp: load.outside({ ...large, url: proxy.url, token: 'token' }),
  });
  const peer = { name: "FastMCP's proxy", value: fastMcp };
  return [
    { work: 'Tool calls with 1 MB results, 4 in flight', unit: UNIT, ours, peer, target: timesMore(2) },
    {
      work: 'The same results, beside no proxy',
      unit: UNIT,
      ours,
      peer: { name: 'No proxy', value: direct },
    },
  ];
}

export async function tls(roost: Installation): Promise<Figure[]> {
  const [keyFile, certFile, pemFile] = ['key', 'cert', 'pem'].map((name) => join(roost.folder, name)) as [
    string,
    string,
    string,
  ];
  const request = 'req -x509 -newkey rsa:2048 -noenc -subj /CN=echo -addext subjectAltName=IP:127.0.0.1';
  await runInstaller(join(AGENT_PREFIX, 'bin/openssl'), [
    ...request.split(' '),
    '-keyout',
    keyFile,
    '-out',
    certFile,
  ]);
  const ca = await readFile(certFile, 'utf8');
  await writeFile(pemFile, ca + (await readFile(keyFile, 'utf8')));
  await using echo = await startEcho(1, pemFile);
  await using load = await loaders(roost, 'secure', { url: echo.url, ca });
  const { ours, direct } = await interleave(ROUNDS, {
    ours: load.inside({}),
    direct: load.outside({ url: echo.url, ca }),
  });
  return [
    {
      work: 'Tool calls to a server behind TLS',
      unit: UNIT,
      ours,
      peer: { name: 'No proxy', value: direct },
    },
  ];
}
