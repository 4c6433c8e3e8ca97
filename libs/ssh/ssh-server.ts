import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import ssh2, { type ParsedKey, type Server } from 'ssh2';
import { z } from 'zod';
import { SystemDb } from '#db';
import { conflict } from '#errors';
import { parseAuthority } from '#net';
import { Log, SecretBox, Settings } from '#platform';
import { newHostKey, publicHalf } from './keys.ts';
import { Logins } from './logins.ts';

const SshSettings = z.object({
  ROOST_SSH_PORT: z.union([z.literal('off'), z.coerce.number().int().min(0).max(65_535)]).optional(),
  ROOST_SSH_ADDRESS: z.string().transform(parseAuthority).optional(),
});

const HOST_KEY = { workspaceId: null, record: 'ssh-host-key' };
const MAX_CONNECTIONS = 1000;
const MAX_LOGGING_IN_PER_ADDRESS = 30;
const LOGIN_MS = 60_000;

export interface SshEndpoint {
  host: string;
  port: number;
  hostKey: string;
  fingerprint: string;
}

/** The API's SSH port. The user name is a bot's id. */
@Injectable()
export class SshServer implements BeforeApplicationShutdown {
  /** Undefined while it is off. */
  endpoint: SshEndpoint | undefined;
  private readonly listener = createServer({ noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 });
  private readonly sockets = new Set<Socket>();
  /** By `address port`, which is all that the library tells of a client. */
  private readonly loggingIn = new Map<string, Socket>();

  constructor(
    private readonly db: SystemDb,
    private readonly secrets: SecretBox,
    private readonly logins: Logins,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async listen(): Promise<void> {
    const { ROOST_SSH_PORT: chosen, ROOST_SSH_ADDRESS: address } = this.settings.read(SshSettings);
    if (chosen === 'off') return;
    const key = await this.hostKey();
    const server = new ssh2.Server({ hostKeys: [key], ident: 'Roost' }, (client, { ip, port }) => {
      const id = `${ip} ${port}`;
      const socket = this.loggingIn.get(id);
      this.logins.serve(client, {
        address: ip,
        loggedIn: () => this.loggingIn.delete(id),
        cut: () => socket?.destroy(),
      });
    });
    this.listener.maxConnections = MAX_CONNECTIONS;
    this.listener.on('connection', (socket) => this.accept(server, socket));
    await this.bind(chosen);
    const { publicKey: hostKey, fingerprint } = publicHalf(ssh2.utils.parseKey(key) as ParsedKey);
    const { port } = this.listener.address() as AddressInfo;
    this.endpoint = {
      host: new URL(this.settings.publicUrl).hostname,
      port,
      ...address,
      hostKey,
      fingerprint,
    };
  }

  beforeApplicationShutdown(): void {
    this.listener.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private accept(server: Server, socket: Socket): void {
    const fromThere = [...this.loggingIn.values()].filter(
      (other) => other.remoteAddress === socket.remoteAddress,
    );
    if (fromThere.length >= MAX_LOGGING_IN_PER_ADDRESS) return void socket.destroy();
    const id = `${socket.remoteAddress} ${socket.remotePort}`;
    const deadline = setTimeout(() => this.loggingIn.has(id) && socket.destroy(), LOGIN_MS);
    this.sockets.add(socket);
    this.loggingIn.set(id, socket);
    socket.on('error', () => {});
    socket.once('close', () => {
      clearTimeout(deadline);
      this.sockets.delete(socket);
      this.loggingIn.delete(id);
    });
    server.injectSocket(socket);
  }

  /** The usual port follows the web's, so that two installations can run side by side. */
  private async bind(chosen: number | undefined): Promise<void> {
    const listen = (port: number): Promise<unknown> =>
      once(this.listener.listen(port, this.settings.host), 'listening');
    try {
      await listen(chosen ?? (this.settings.port + 10_000) % 65_536);
    } catch (error) {
      if (chosen !== undefined)
        throw conflict(
          'port_in_use',
          `SSH cannot listen on port ${chosen}.`,
          'Choose another ROOST_SSH_PORT.',
        );
      this.log.warn('SSH takes a free port, because it cannot have its usual one', { error });
      await listen(0);
    }
  }

  private async hostKey(): Promise<string> {
    const keys = this.db.installation.sshHostKey;
    await keys.createMany({
      data: { id: 1, sealedKey: this.secrets.seal(newHostKey(), HOST_KEY) },
      skipDuplicates: true,
    });
    return this.secrets.open((await keys.findFirstOrThrow()).sealedKey, HOST_KEY);
  }
}
