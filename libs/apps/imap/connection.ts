import { connect as connectTls } from 'node:tls';
import type { ImapFlow, ListResponse, MailboxObject } from 'imapflow';
import { conflict, invalid, unavailable } from '#errors';
import type { Guard } from '#net';
import { MAX_MESSAGE_BYTES } from '../mail/mailbox.ts';
import type { MailAccount } from './settings.ts';
import { connectionFailure, openSocket } from './sockets.ts';

export type SpecialFolder = 'Sent' | 'Drafts' | 'Archive';

/** A uid means something only in its folder, and only while the folder's UIDVALIDITY lasts. */
export function messageId(
  { path, uidValidity }: Pick<MailboxObject, 'path' | 'uidValidity'>,
  uid: number,
): string {
  return `${uid}.${uidValidity}.${path}`;
}

/** imapflow reports a refused command as `false`. */
export function accepted<T>(answer: T | false | undefined, what: string): T {
  if (answer !== false && answer !== undefined) return answer;
  throw unavailable(
    'imap_refused',
    `The mail server refused to ${what}.`,
    'Check that the mailbox is not full, and try again.',
  );
}

/** One signed-in connection, which lasts for one tool call. */
export class ImapConnection {
  readonly client: ImapFlow;
  #folders: Promise<ListResponse[]> | undefined;

  private constructor(client: ImapFlow) {
    this.client = client;
  }

  static async open(account: MailAccount, guard: Guard, signal: AbortSignal): Promise<ImapConnection> {
    const { ImapFlow } = await import('imapflow');
    const { host, port, security } = account.imap;
    const name = account.username || account.address;
    const auth = {
      user: account.shortImapName ? name.replace(/@.*/, '') : name,
      pass: await account.password(),
    };
    let client: ImapFlow | undefined;
    try {
      const socket = await openSocket(guard, account.imap, signal);
      client = new ImapFlow({
        host,
        port,
        auth,
        secure: security === 'tls',
        doSTARTTLS: security === 'starttls' || undefined,
        transport: {
          connect(_, onConnect) {
            setImmediate(onConnect);
            return socket;
          },
          upgrade: (_, { servername }, onSecure) =>
            connectTls(
              { socket, host, servername, secureContext: guard.secureContext(), rejectUnauthorized: true },
              onSecure,
            ),
        },
        logger: false,
        disableAutoIdle: true,
        disableCompression: true,
        maxLineLength: 10_000_000,
        maxLiteralSize: MAX_MESSAGE_BYTES,
        maxResponseSize: MAX_MESSAGE_BYTES + 1_000_000,
      });
      // The command that was running rejects as well.
      client.on('error', () => {});
      await client.connect();
      return new ImapConnection(client);
    } catch (error) {
      client?.close();
      throw connectionFailure(error, 'IMAP', account.imap);
    }
  }

  async folders(): Promise<ListResponse[]> {
    return (await (this.#folders ??= this.client.list())).filter(({ flags }) => !flags.has('\\Noselect'));
  }

  async find(name: string): Promise<ListResponse | undefined> {
    const folders = await this.folders();
    const loosely = name.toLowerCase();
    return (
      folders.find(({ path }) => path === name) ??
      folders.find(({ path }) => path.toLowerCase() === loosely) ??
      folders.find(({ specialUse }) => specialUse?.toLowerCase() === `\\${loosely}`)
    );
  }

  async require(name: string): Promise<ListResponse> {
    const folder = await this.find(name);
    if (folder) return folder;
    throw invalid('no_such_folder', `There is no folder "${name}".`, 'Use a name from list_folders.');
  }

  /** Gmail has no archive but "All Mail". */
  async special(use: SpecialFolder): Promise<string | undefined> {
    const folders = await this.folders();
    const marked = (flag: string): string | undefined =>
      folders.find(({ specialUse }) => specialUse === flag)?.path;
    return (
      marked(`\\${use}`) ??
      (use === 'Archive' && this.client.capabilities.has('X-GM-EXT-1') ? marked('\\All') : undefined)
    );
  }

  async ensure(use: SpecialFolder): Promise<string> {
    return (await this.special(use)) ?? (await this.client.mailboxCreate(use)).path;
  }

  select(path: string, access: 'read' | 'write' = 'read'): Promise<MailboxObject> {
    return this.client.mailboxOpen(path, { readOnly: access === 'read' });
  }

  /** Selects the message's folder, and gives its uid. */
  async locate(
    id: string,
    access: 'read' | 'write' = 'read',
  ): Promise<{ folder: MailboxObject; uid: number }> {
    const [, uid, validity, path] = /^([1-9]\d{0,9})\.(\d+)\.(.+)$/.exec(id) ?? [];
    if (!path)
      throw invalid('invalid_arguments', `"${id}" is not a message's id.`, 'Use an id from search_mail.');
    const folder = await this.select((await this.require(path)).path, access);
    if (String(folder.uidValidity) === validity && (await this.search({ uid })).length > 0)
      return { folder, uid: Number(uid) };
    throw conflict('stale_id', `The message ${id} has been moved or deleted.`, 'Search for it again.');
  }

  /** Uids in the selected folder, oldest first. */
  async search(query: Parameters<ImapFlow['search']>[0]): Promise<number[]> {
    return accepted(await this.client.search(query, { uid: true }), 'search').toSorted((a, b) => a - b);
  }
}
