import { createServer as createHttpServer } from 'node:http';
import { connect } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { Guard, systemDial } from '#net';
import { createTestCa } from '#test/certificates';
import { startChatEmulator } from '#test/chat-emulators';
import { listen } from '../net/testing/network.ts';
import { type ChatMessage, openChatPlatform, PLATFORM_NAMES, type PlatformName } from './index.ts';

const ca = await createTestCa();

/** The emulator behind TLS, and a network whose every connection is dialled to a proxy on loopback. */
async function behindProxy(name: PlatformName) {
  const emulator = await startChatEmulator(name);
  onTestFinished(() => emulator.close());
  const emulatorPort = Number(new URL(emulator.apiBase).port);
  const secure = await listen(
    createTlsServer(await ca.issue(), (socket) =>
      pipeline(socket, connect(emulatorPort, '127.0.0.1'), socket, () => {}),
    ),
  );
  const apiBase = `https://localhost:${secure.port}`;
  emulator.apiBase = apiBase;

  const company = { refuses: false };
  const proxy = await listen(
    createHttpServer().on('connect', (_request, socket) => {
      if (company.refuses) return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, connect(secure.port, '127.0.0.1'), socket, () => {});
    }),
  );
  const network = new Guard({
    allowPrivate: true,
    extraCa: ca.cert,
    proxy: { https: `127.0.0.1:${proxy.port}` },
    // A public answer, because private addresses bypass the proxy. It is never dialled.
    resolve: async () => ['93.184.216.34'],
    dial: (_address, _port, signal) => systemDial('127.0.0.1', proxy.port, signal),
  });
  return {
    emulator,
    company,
    platform: await openChatPlatform(name, emulator.credentials, { apiBase, network }),
  };
}

test.each(PLATFORM_NAMES)('%s works through a company proxy, trusting its authority', async (name) => {
  const { emulator, company, platform } = await behindProxy(name);
  const [chunk] = platform.render('Hello');
  company.refuses = true;
  await expect(platform.send(chunk, emulator.privateChat())).rejects.toMatchObject({ outcome: 'not_sent' });
  company.refuses = false;

  const stop = new AbortController();
  const heard: ChatMessage[] = [];
  const listening = platform.listen({
    signal: stop.signal,
    chats: () => [emulator.privateChat()],
    onEvent: (event) => void heard.push(event as ChatMessage),
    onCursor: () => {},
  });
  onTestFinished(() => (stop.abort(), listening));
  const data = Buffer.from('Notes');
  await expect.poll(() => emulator.listeners).toBe(1);
  emulator.write({ file: { name: 'notes.txt', mimeType: 'text/plain', data } });
  await expect.poll(() => heard.length).toBeGreaterThan(0);
  expect(await platform.download(heard[0].files[0], 100)).toEqual(data);

  await platform.send(chunk, emulator.privateChat());
  await platform.sendFile({ name: 'notes.txt', data }, emulator.privateChat());
  expect(emulator.delivered()).toMatchObject([{ text: 'Hello' }, { file: { data } }]);
});
