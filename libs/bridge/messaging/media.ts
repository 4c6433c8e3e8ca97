import { posix } from 'node:path';
import { z } from 'zod';
import { MAX_ATTACHMENT_MEGABYTES } from '#contracts/conversations';
import { forbidden } from '#errors';
import { HermesHost, SANDBOX_HERMES_DIR, SANDBOX_WORK_DIR } from '#hermes';
import { type BotCallHandler, botCallHandlers, defineBotCall, type HeldBot } from '#leases';
import { Extends } from '#platform';

const MediaFile = z.object({ name: z.string(), base64: z.string() });
type MediaFile = z.infer<typeof MediaFile>;

export const readMedia = defineBotCall('mcp.media', z.string(), MediaFile);

/** The rest of a home holds the memory and every conversation, which the right to send does not cover. */
const SENDABLE_FOLDERS = [SANDBOX_WORK_DIR, `${SANDBOX_HERMES_DIR}/cache`];

@Extends(botCallHandlers)
export class ReadMediaHandler implements BotCallHandler<string, MediaFile> {
  readonly call = readMedia;

  constructor(private readonly host: HermesHost) {}

  async handle({ botId }: HeldBot, spelled: string): Promise<MediaFile> {
    const home = this.host.home(botId);
    const path = home.relativePath(spelled);
    if (!path || !SENDABLE_FOLDERS.some((folder) => path.startsWith(`${home.relativePath(folder)}/`))) {
      throw forbidden(
        'not_sendable',
        `${spelled} is not one of the bot's files that can be sent. Nothing was sent.`,
        `Name a file in ${SENDABLE_FOLDERS.join(' or ')}.`,
      );
    }
    const content = await home.root.read(path, MAX_ATTACHMENT_MEGABYTES * 2 ** 20);
    return { name: posix.basename(path), base64: content.toString('base64') };
  }
}
