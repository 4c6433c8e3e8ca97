import { v7 as newId } from 'uuid';
import { z } from 'zod';
import { MAX_ATTACHMENT_MEGABYTES } from '#contracts/conversations';
import { AttachmentService } from '#conversations';
import { conflict, invalid } from '#errors';
import { type Caller, type RoostTool, roostTools } from '#helper';
import { Extends } from '#platform';

const Input = z.object({ path: z.string().max(4096).describe('A file in your home, such as report.pdf') });

@Extends(roostTools)
export class SendFileTool implements RoostTool<z.infer<typeof Input>> {
  readonly name = 'send_file';
  readonly description = `Attach a file or an image to your reply, up to ${MAX_ATTACHMENT_MEGABYTES} MB. The user cannot open paths.`;
  readonly input = Input;

  constructor(private readonly attachments: AttachmentService) {}

  async call({ bot, home, run }: Caller, { path }: z.infer<typeof Input>): Promise<string> {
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
    return `Attached ${attachment.name}.`;
  }
}
