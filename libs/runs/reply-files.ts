import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import { MAX_ATTACHMENT_MEGABYTES } from '#contracts/conversations';
import { AttachmentService } from '#conversations';
import { conflict, invalid } from '#errors';
import { type Caller, explainToBot } from '#helper';
import { takeMedia } from '#hermes';
import { Log } from '#platform';
import type { ActiveRun } from './active-run.ts';

const MAX_NAMED_FILES = 20;

/** Copies files from a bot's home into its reply. */
@Injectable()
export class ReplyFiles {
  constructor(
    private readonly attachments: AttachmentService,
    private readonly log: Log,
  ) {}

  /** Returns the attachment's name. */
  async attach({ bot, home, run }: Caller, path: string): Promise<string> {
    if (!run || run.isFull)
      throw conflict('no_reply', 'No reply can take a file now.', 'Send it with your next reply.');
    const inHome = home.relativePath(path);
    if (!inHome)
      throw invalid('outside_home', `${path} is outside your home.`, 'Copy it to your working folder first.');
    const content = new Uint8Array(await home.root.read(inHome, MAX_ATTACHMENT_MEGABYTES * 2 ** 20));
    const file = {
      workspaceId: bot.workspaceId,
      conversationId: run.info.conversationId,
      name: inHome,
      content,
    };
    const attachment = await bot.fenced((tx) => this.attachments.store(tx, file));
    run.show({ id: newId(), type: 'file', attachment });
    return attachment.name;
  }

  /** Hermes's way to send speech, an image or a screenshot is to name its path in the reply. */
  async attachNamed(caller: Caller, run: ActiveRun): Promise<void> {
    const named = new Set<string>();
    for (const part of run.transcript.parts.filter((each) => each.type === 'text')) {
      const { text, paths } = takeMedia(part.text);
      if (paths.length > 0) run.show({ ...part, text });
      for (const path of paths) named.add(path);
    }
    const notice = (text: string): void => run.show({ id: newId(), type: 'notice', text });
    for (const path of [...named].slice(0, MAX_NAMED_FILES)) {
      await this.attach(caller, path).catch((error: unknown) => {
        const { code, message } = explainToBot(error, caller, this.log);
        notice(
          `${path} was not attached. ${code === 'outside_home' ? "It is outside the bot's home." : message}`,
        );
      });
    }
    if (named.size > MAX_NAMED_FILES) notice(`Only the first ${MAX_NAMED_FILES} files were attached.`);
  }
}
