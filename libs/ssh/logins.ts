import { Injectable } from '@nestjs/common';
import type { AuthContext, Connection } from 'ssh2';
import { z } from 'zod';
import { Activity } from '#activity';
import { Id } from '#contracts/common';
import { SystemDb, TenantDb } from '#db';
import { conflict } from '#errors';
import { BotLink } from '#leases';
import { Log, Settings } from '#platform';
import { type AllowedKey, allowedKeys } from './allowed-keys.ts';
import { serveSession } from './channel.ts';
import { fingerprintOf, isSignedBy } from './keys.ts';
import { shellStream } from './shell-stream.ts';

/** An agent offers every key that it holds. */
const MAX_ATTEMPTS = 20;
const MAX_CHANNELS = 10;
const RECHECK_MS = 1000;

const Limit = z.object({ ROOST_SSH_CONNECTIONS: z.coerce.number().int().min(1).default(100) });

export interface Peer {
  address: string;
  loggedIn(): void;
  /** Drops the socket, without waiting for the client to agree. */
  cut(): void;
}

/** Takes one SSH connection from its login to its end. */
@Injectable()
export class Logins {
  private readonly perWorkspace: number;
  private readonly admitted = new Map<Connection, AllowedKey>();

  constructor(
    private readonly system: SystemDb,
    private readonly db: TenantDb,
    private readonly link: BotLink,
    private readonly activity: Activity,
    private readonly log: Log,
    settings: Settings,
  ) {
    this.perWorkspace = settings.read(Limit).ROOST_SSH_CONNECTIONS;
  }

  serve(client: Connection, peer: Peer): void {
    let attempts = 0;
    let candidates: AllowedKey[] = [];
    let key: AllowedKey | undefined;
    const authenticate = async (attempt: AuthContext): Promise<void> => {
      if (++attempts > MAX_ATTEMPTS) return peer.cut();
      if (attempt.method !== 'publickey') return attempt.reject(['publickey']);
      const botId = Id.safeParse(attempt.username).data;
      candidates = botId ? await this.system.across('ssh login', (tx) => allowedKeys(tx, { botId })) : [];
      const offered = candidates.find(({ fingerprint }) => fingerprint === fingerprintOf(attempt.key.data));
      if (!offered || (attempt.signature && !isSignedBy(offered.publicKey, attempt)))
        return attempt.reject(['publickey']);
      // Without a signature, the client only asks whether this key is worth using.
      if (attempt.signature) {
        await this.record(offered, peer.address);
        key = offered;
      }
      attempt.accept();
    };

    client.on('error', () => peer.cut());
    client.on('authentication', (attempt) => {
      authenticate(attempt).catch((error: unknown) => {
        this.log.warn('an SSH login could not be checked', { error });
        peer.cut();
      });
    });
    client.once('ready', () => (key ? this.admit(client, peer, key) : peer.cut()));
    client.once('close', () => {
      const [{ workspaceId, botId } = {}] = candidates;
      if (key || !workspaceId) return;
      this.activity.note({
        workspaceId,
        botId,
        kind: 'sign_in',
        name: 'SSH',
        outcome: 'refused',
        actor: `From ${peer.address}`,
      });
    });
  }

  /** No login goes unrecorded: if this fails, so does the login. */
  private record({ id, name, fingerprint, workspaceId, botId }: AllowedKey, address: string): Promise<void> {
    return this.db.run(workspaceId, async (tx) => {
      await tx.sshKey.update({ where: { id }, data: { lastUsedAt: new Date() } });
      const actor = `${name}, from ${address}`;
      await this.activity.record(tx, {
        workspaceId,
        botId,
        kind: 'sign_in',
        name: 'SSH',
        outcome: 'succeeded',
        actor,
        detail: fingerprint,
      });
    });
  }

  /** Only a session can carry the reason. If the client stays, it is cut when its time to log in is up. */
  private turnAway(client: Connection): void {
    const refusal = conflict(
      'too_many_connections',
      `A workspace can have at most ${this.perWorkspace} SSH connections.`,
      'Close one first.',
    );
    client.once('session', (accept) => serveSession(accept(), () => Promise.reject(refusal)));
  }

  /** The library refuses port forwarding, since nothing here listens for it. */
  private admit(client: Connection, peer: Peer, key: AllowedKey): void {
    // The port takes only so many connections, and one workspace must not hold them all.
    const ofWorkspace = [...this.admitted.values()].filter(
      ({ workspaceId }) => workspaceId === key.workspaceId,
    );
    if (ofWorkspace.length >= this.perWorkspace) return this.turnAway(client);
    this.admitted.set(client, key);
    client.once('close', () => this.admitted.delete(client));
    let channels = 0;
    peer.loggedIn();
    client.on('session', (accept, reject) => {
      if (channels >= MAX_CHANNELS) return reject();
      channels++;
      const session = accept().once('close', () => channels--);
      serveSession(session, (request) => this.link.open(key, shellStream, { ...request, keyId: key.id }));
    });
    // The worker ends shells when the bot changes. This also ends idle connections, and those of a deactivated owner.
    const recheck = async (): Promise<void> => {
      const allowed = await this.db.run(key.workspaceId, (tx) => allowedKeys(tx, key)).catch(() => []);
      if (allowed.some(({ id }) => id === key.id)) timer.refresh();
      else peer.cut();
    };
    const timer = setTimeout(() => void recheck(), RECHECK_MS);
    client.once('close', () => clearTimeout(timer));
  }
}
